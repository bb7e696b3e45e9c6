"""Which of an author's entries counts, how many they have used, and the leaderboards that follow."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from farm.core.errors import FarmError
from farm.engine.hosting import Board
from farm.engine.results.manifest import FORMAT_VERSION
from farm.engine.statistics import Scores
from farm.engine.track import hosting_of, open_results
from farm.operations.service.competitions import ENTRY
from farm.operations.service.jobs import ENDED, JobStore, Record

# What is stored with an entry's measures.
_NO_MEASURES = ("scored_runs", "rank", "titles", "higher_is_better", "format")


def entries_in(jobs: Sequence[Record]) -> list[Record]:
    """A competition's jobs but for its final."""
    return [job for job in jobs if job["finalists"] is None]


def counted(entries: Sequence[Record]) -> dict[str, Record]:
    """Each author's entry: the one that they chose last, or else their latest that is done."""
    done = (job for job in entries if job["status"] == "done")
    return {job["owner"]: job for job in sorted(done, key=lambda job: job["chosen_at"] or 0)}


def entries_used(entries: Sequence[Record], owner: str) -> int:
    """An entry is given back if it ended before it could tell its author anything."""

    def is_given_back(status: str, seen: dict[str, Any]) -> bool:
        if status == "failed":
            return not any(seen.get("tests", {}).values())
        return status == "cancelled" and not seen.get("progress")

    return sum(
        job["owner"] == owner and not is_given_back(job["status"], job["last_seen"]) for job in entries
    )


def entry_scores(boards: dict[str, Board]) -> dict[str, dict[str, Any]]:
    """What is kept of an entry on each board, with the format whose rules gave it."""
    return {
        name: board.tools[ENTRY]
        | {"titles": board.titles, "higher_is_better": board.higher_is_better, "format": FORMAT_VERSION}
        for name, board in boards.items()
        if ENTRY in board.tools
    }


def leaderboards(entries: Sequence[Record]) -> dict[str, Any]:
    """The `boards` with their measures' titles, and the `leaderboard` with their rows. It names no job."""
    jobs = counted(entries)
    pending = {job["owner"] for job in entries if job["status"] not in ENDED}
    samples = {name: own for job in jobs.values() for name, own in job["scores"].items()}
    boards, rows = {}, []
    for name, sample in samples.items():
        titles = boards[name] = sample.get("titles") or {
            key: key for key in sample if key not in _NO_MEASURES
        }
        means = {owner: job["scores"][name] for owner, job in jobs.items() if name in job["scores"]}
        values = {
            owner: {1: math.nan if (mean := own.get(next(iter(titles)))) is None else mean}
            for owner, own in means.items()
        }
        rows += [
            {"setup": name, "rank": rank, "owner": owner, "submitted_at": jobs[owner]["submitted_at"]}
            | {"newer_under_way": owner in pending}
            | {key: means[owner].get(key) for key in (*titles, "scored_runs")}
            for owner, rank in Scores(values, sample.get("higher_is_better", True)).ranks().items()
        ]
    return {"boards": boards, "leaderboard": rows}


def score_anew(store: JobStore) -> None:
    """Score the entries that an earlier release scored, so that one leaderboard has one set of rules."""
    for record in entries_in(store.records()):
        is_old = any(own.get("format") != FORMAT_VERSION for own in record["scores"].values())
        if record["competition"] and is_old:
            job = store.find(record["id"])
            with suppress(FarmError, OSError):
                folder = open_results(job.plan().location)
                hosting = hosting_of(folder.campaign)
                if cause := hosting.why_worthless(folder):
                    job.update(status="failed", error=job.plainly(cause), scores={})
                else:
                    job.update(scores=entry_scores(hosting.boards(folder.location)))
