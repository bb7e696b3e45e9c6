"""The routes for opening, following and closing a competition, and for choosing one's entry."""

import secrets
import shutil
import time
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AwareDatetime

from farm.core.errors import InputError
from farm.engine.track import hosting_of
from farm.operations.portal.access import OPERATORS_ONLY, TAKES_A_FILE, Caller, Upload
from farm.operations.portal.standing import Farm, OwnJob
from farm.operations.service import submission
from farm.operations.service.competitions import Competition
from farm.operations.service.entries import counted, entries_in, entries_used, leaderboards
from farm.operations.service.finals import describe_final, final_in
from farm.operations.service.people import Person
from farm.operations.service.uploads import preset_on

router = APIRouter(tags=["Competitions"])


@router.get("/competitions")
def competitions(farm: Farm, caller: Caller) -> dict[str, Any]:
    """Each competition's rules, leaderboard and final, and your own entries."""
    return {"competitions": [describe(farm, one, caller) for one in farm.competitions.all()]}


def describe(farm: Farm, competition: Competition, person: Person) -> dict[str, Any]:
    """What a person may know of a competition. It names nobody else's job, code or tests."""
    jobs, hosting = farm.store.of_competition(competition.name), hosting_of(competition.rules)
    entries = entries_in(jobs)
    own = counted(entries).get(person.name)
    if final := final_in(jobs):
        own = next((job for job in entries if job["id"] == final["finalists"].get(person.name)), None)
    return {
        "name": competition.name,
        "track": competition.rules.track,
        "open": competition.is_open,
        "deadline": competition.deadline,
        "max_entries": competition.max_entries,
        "form": hosting.form and hosting.form._asdict(),
        "setups": hosting.describe_setups(competition.rules),
        **leaderboards(entries),
        "entries_used": entries_used(entries, person.name),
        "your_entry": own and {key: own[key] for key in ("id", "campaign", "chosen_at")},
        "final": describe_final(competition, jobs, person.is_operator),
    }


@router.post("/competitions", dependencies=OPERATORS_ONLY, openapi_extra=TAKES_A_FILE)
def open_competition(
    farm: Farm,
    body: Upload,
    name: str,
    setup: str | None = None,
    final: Annotated[str | None, Query(description="One of /setups. Its tools are the baselines.")] = None,
    deadline: Annotated[AwareDatetime | None, Query(description="Such as 2027-03-01T12:00Z.")] = None,
    entries: Annotated[int | None, Query(ge=1, le=10**6, description="The most for each author.")] = None,
) -> dict[str, str]:
    """Open a competition under one of /setups, or under campaigns as `farm competition open` packs them."""
    files = farm.store.database.folder / "competitions" / secrets.token_hex(4)
    simulators = farm.settings.simulators
    try:
        rules = preset_on(setup, simulators, files) if setup else submission.unpack(body, files, simulators)
        hidden = preset_on(final, simulators, files / "final") if final else None
        if not hidden and (packed := files / submission.FINAL).is_file():
            hidden = submission.unpack(packed.read_bytes(), files / "final", simulators)
            packed.unlink()
        farm.competitions.open(name, rules, hidden, deadline.timestamp() if deadline else None, entries)
    except BaseException:
        shutil.rmtree(files, ignore_errors=True)
        raise
    return {"name": name}


@router.post("/competitions/deadline", dependencies=OPERATORS_ONLY)
def move_deadline(farm: Farm, name: str, deadline: AwareDatetime) -> dict[str, str]:
    """Give an open competition another deadline."""
    farm.competitions.move_deadline(name, deadline.timestamp())
    return {"name": name}


@router.post("/competitions/close", dependencies=OPERATORS_ONLY)
def close_competition(farm: Farm, name: str) -> dict[str, str]:
    """Take no more entries, and run the final. Given again, carry on with a final that was cut short."""
    farm.close(name)
    return {"name": name}


@router.post("/job/choose")
def choose(farm: Farm, job: OwnJob, undo: str | None = None) -> dict[str, str]:
    """Have a finished entry stand for its author, on the leaderboard and in the final. `undo` ends that."""
    record = job.record()
    if not record["competition"] or record["status"] != "done":
        raise InputError(f"Job {job.id} is no finished entry of a competition.")
    farm.competitions.find(record["competition"]).require_open()
    farm.store.database.query(
        "UPDATE jobs SET chosen_at = iif(id = ?, ?, NULL) WHERE competition = ? AND owner = ?",
        *(job.id, time.time() if undo is None else None, record["competition"], record["owner"]),
    )
    return {"id": job.id}
