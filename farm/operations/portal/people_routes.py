"""The routes about people: who you are, what each owner has used, and the competitions between them."""

import secrets
import shutil
from typing import Any

from fastapi import APIRouter

from farm.engine.campaign.budget import Budget
from farm.engine.track import hosting_of
from farm.operations.portal.access import OPERATORS_ONLY, TAKES_A_FILE, Caller, Upload
from farm.operations.portal.standing import Farm
from farm.operations.portal.uploads import preset_on
from farm.operations.service import submission
from farm.operations.service.intake import used_s
from farm.operations.service.jobs import ENDED, Record
from farm.operations.service.people import FARM_OWNER

router = APIRouter(tags=["People and competitions"])


@router.get("/me")
def me(farm: Farm, caller: Caller) -> dict[str, Any]:
    """Your name, role and quota, and how much of it you have used."""
    return _with_use(caller._asdict(), farm.store.records(caller.name, deleted_too=True))


@router.get("/owners", dependencies=OPERATORS_ONLY)
def owners(farm: Farm) -> dict[str, Any]:
    """Everybody's role, quota and use."""
    records = farm.store.records(deleted_too=True)
    people = [FARM_OWNER._asdict(), *farm.people.all()]
    return {
        "owners": [_with_use(one, [job for job in records if job["owner"] == one["name"]]) for one in people]
    }


@router.get("/competitions")
def competitions(farm: Farm, caller: Caller) -> dict[str, Any]:
    """Each competition's setups and leaderboard, without anybody's code or roads."""
    records = farm.store.records(deleted_too=True)
    return {
        "competitions": [
            {
                "name": one.name,
                "open": one.is_open,
                "setups": hosting_of(one.rules).describe_setups(one.rules),
                "leaderboard": one.leaderboard(records),
            }
            for one in farm.competitions.all()
        ]
    }


@router.post("/competitions", dependencies=OPERATORS_ONLY, openapi_extra=TAKES_A_FILE)
def open_competition(farm: Farm, body: Upload, name: str, setup: str | None = None) -> dict[str, str]:
    """Open a competition under one of /setups, or under a campaign as `farm submit` packs it."""
    files = farm.store.database.folder / "competitions" / secrets.token_hex(4)
    simulators = farm.settings.simulators
    try:
        farm.competitions.open(
            name, preset_on(setup, simulators) if setup else submission.unpack(body, files, simulators)
        )
    except BaseException:
        shutil.rmtree(files, ignore_errors=True)
        raise
    return {"name": name}


@router.post("/competitions/close", dependencies=OPERATORS_ONLY)
def close_competition(farm: Farm, name: str) -> dict[str, str]:
    """Take no more entries."""
    farm.competitions.close(name)
    return {"name": name}


def _with_use(person: dict[str, Any], jobs: list[Record]) -> dict[str, Any]:
    return person | {
        "budget_s": person["budget"] and Budget.parse(person["budget"]).typical_s,
        "used_s": used_s(jobs),
        "submitted": len(jobs),
        "under_way": sum(job["status"] not in ENDED for job in jobs),
    }
