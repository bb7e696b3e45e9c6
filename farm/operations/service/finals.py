"""A competition's final: one job of every author's entry and the baselines, and what it publishes."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from farm.engine.hosting import Board
from farm.engine.track import hosting_of
from farm.operations.service.competitions import ENTRY, Competition
from farm.operations.service.entries import counted, entries_in
from farm.operations.service.intake import Intake
from farm.operations.service.jobs import ENDED, JobStore, Record, StoredJob
from farm.operations.service.people import FARM_OWNER


def final_in(jobs: Sequence[Record]) -> Record | None:
    """The final among a competition's jobs."""
    return next((job for job in jobs if job["finalists"] is not None), None)


def queue_final(competition: Competition, store: JobStore, intake: Intake) -> StoredJob | None:
    """Make a closed competition's final, unless an entry is still under way. Raises `FarmError`."""
    assert competition.final
    if competition.name in intake.arriving:
        return None
    entries = entries_in(store.of_competition(competition.name))
    # An author's own pause must not keep everybody waiting.
    if any(job["status"] not in ENDED and job["paused_by"] != "author" for job in entries):
        return None
    finalists = {owner: job["id"] for owner, job in counted(entries).items()}
    deleted = [owner for owner, job in finalists.items() if not (store.path / job).is_dir()]
    finalists = {owner: job for owner, job in finalists.items() if owner not in deleted}
    tools = {owner: store.find(job).plan().campaign.tools[ENTRY] for owner, job in finalists.items()}
    # No person's name has a bracket.
    tools |= {f"{name[:180]} (baseline)": tool for name, tool in competition.final.tools.items()}
    campaign = competition.final.model_copy(update={"name": f"Final of {competition.name}", "tools": tools})
    with intake.new_job() as job:
        notes = (f"The entry of {owner} is left out, since its folder was deleted.\n" for owner in deleted)
        job.log_path.write_text("".join(notes), encoding="utf-8")
        more = {"competition": competition.name, "finalists": json.dumps(finalists)}
        store.add(job.id, intake.plan(job, campaign), FARM_OWNER, time.time(), **more)
    return job


def describe_final(
    competition: Competition, jobs: Sequence[Record], is_operator: bool
) -> dict[str, Any] | None:
    """How far a final is. Its setups and figures are there only once it is done."""
    if not competition.final:
        return None
    job = final_in(jobs)
    waiting = "hidden" if competition.is_open else "failed" if competition.final_error else "waiting"
    state: dict[str, Any] = {"status": job["status"] if job else waiting}
    if is_operator:
        state |= {"job": job and job["id"], "error": job["error"] if job else competition.final_error}
    if not job or job["status"] != "done":
        return state | {"progress": job["last_seen"].get("progress", 0) if job else 0}
    boards = {name: Board(*board) for name, board in job["scores"].items()}
    return state | {
        "seed": competition.final.seed,
        "setups": hosting_of(competition.final).describe_setups(competition.final),
        "boards": {name: board.titles for name, board in boards.items()},
        "verdicts": {name: board.verdict for name, board in boards.items()},
        "leaderboard": [
            {"setup": name, "owner": tool, **figures}
            for name, board in boards.items()
            for tool, figures in board.tools.items()
        ],
    }


def everything_of(competition: Competition, store: JobStore) -> Iterator[tuple[str, bytes]]:
    """The files of a competition: both campaigns with their inputs, and each job's code, log and results."""
    for phase, campaign in (("rules", competition.rules), ("final", competition.final)):
        if campaign:
            yield f"{phase}/campaign.json", campaign.model_dump_json(indent=1).encode()
            for number, path in enumerate(map(Path, campaign.needed_files())):
                yield from _files(path, f"{phase}/files/{number}/{path.name}")
    for record in store.of_competition(competition.name):
        job = StoredJob(store.database, record["id"])
        place = f"entries/{record['owner']}/{job.id}" if record["finalists"] is None else "final"
        yield f"{place}/job.json", json.dumps(record, indent=1).encode()
        yield from _files(job.path / "files", f"{place}/files")
        yield from _files(job.log_path, f"{place}/log.txt")
        yield from ((f"{place}/results/{name}", content) for name, content in job.results())


def _files(path: Path, name: str) -> Iterator[tuple[str, bytes]]:
    for file in filter(Path.is_file, [path, *path.rglob("*")]):
        yield (name / file.relative_to(path)).as_posix(), file.read_bytes()
