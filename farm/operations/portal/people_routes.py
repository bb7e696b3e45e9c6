"""The routes about people: who you are, and what each owner has used."""

from typing import Any

from fastapi import APIRouter

from farm.engine.campaign.budget import Budget
from farm.operations.portal.access import OPERATORS_ONLY, Caller
from farm.operations.portal.standing import Farm
from farm.operations.service.jobs import ENDED, Record, booked_s, used_s
from farm.operations.service.people import FARM_OWNER

router = APIRouter(tags=["People"])


@router.get("/me")
def me(farm: Farm, caller: Caller) -> dict[str, Any]:
    """Your name, role and quota, and how much of it your jobs have used and booked."""
    return _with_use(caller._asdict(), farm.store.records(caller.name, deleted_too=True))


@router.get("/owners", dependencies=OPERATORS_ONLY)
def owners(farm: Farm) -> dict[str, Any]:
    """Everybody's role, quota and use."""
    records = farm.store.records(deleted_too=True)
    people = [FARM_OWNER._asdict(), *farm.people.all()]
    return {
        "owners": [_with_use(one, [job for job in records if job["owner"] == one["name"]]) for one in people]
    }


def _with_use(person: dict[str, Any], jobs: list[Record]) -> dict[str, Any]:
    return person | {
        "budget_s": person["budget"] and Budget.parse(person["budget"]).typical_s,
        "used_s": sum(map(used_s, jobs)),
        "booked_s": sum(map(booked_s, jobs)),
        "submitted": len(jobs),
        "under_way": sum(job["status"] not in ENDED for job in jobs),
    }
