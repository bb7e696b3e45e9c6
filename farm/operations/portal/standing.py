"""A standing farm as its routes see it, and what each person may see of it."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request

from farm.operations.portal.access import Caller
from farm.operations.portal.controls import JobControls
from farm.operations.service.competitions import Competitions
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import JobStore, NoSuchJob, Record, StoredJob, recent
from farm.operations.service.people import People, Person


@dataclass
class StandingFarm:
    """An app's `state.farm`."""

    settings: FarmSettings
    store: JobStore
    controls: JobControls

    def __post_init__(self) -> None:
        self.intake = Intake(self.store, self.settings)
        self.people = People(self.store.database)
        self.competitions = Competitions(self.store.database)

    def records_for(self, person: Person) -> list[Record]:
        """The jobs that a person may see: all unfinished ones, and the latest others."""
        return recent(self.store.records(None if person.is_operator else person.name))

    def status_for(self, person: Person) -> dict[str, Any]:
        """The live page's state. An author gets the pool, and of the jobs only their own."""
        status = self.controls.status()
        if person.is_operator:
            return status
        own = {record["id"] for record in self.store.records(person.name)}
        health = status["health"] | {
            "problems": [p for p in status["health"]["problems"] if p["job"] in (None, *own)]
        }
        return status | {
            "health": health,
            "jobs": [job for job in status["jobs"] if job["id"] in own],
            "simulators": [
                one if one["job"] in own else one | {"job": None, "run": None} for one in status["simulators"]
            ],
            **{name: [event for event in status[name] if event["job"] in own] for name in ("errors", "obes")},
        }


def shown(record: Record) -> dict[str, Any]:
    """A job's record as the API gives it."""
    return {name: value for name, value in record.items() if name not in ("last_seen", "scores", "role")}


async def _farm(request: Request) -> StandingFarm:
    return request.app.state.farm


Farm = Annotated[StandingFarm, Depends(_farm)]


def own_job(
    farm: Farm, caller: Caller, job: Annotated[str, Query(description="The job's id.")] = ""
) -> StoredJob:
    """The job that a request names. To an author, another's job doesn't exist."""
    if caller.is_operator:
        return farm.store.find(job)
    try:
        return farm.store.find(job, caller.name)
    except NoSuchJob as error:
        raise HTTPException(404, str(error)) from None


OwnJob = Annotated[StoredJob, Depends(own_job)]
