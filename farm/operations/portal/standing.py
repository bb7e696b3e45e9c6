"""A standing farm as its routes see it, and what each person may see of it."""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, HTTPException, Query, Request

from farm.core.errors import FarmError
from farm.operations.portal.access import Caller
from farm.operations.portal.controls import JobControls
from farm.operations.service.competitions import Competitions
from farm.operations.service.finals import final_in, queue_final
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import ENDED, JobStore, NoSuchJob, Record, StoredJob
from farm.operations.service.people import People, Person

_log = logging.getLogger("farm")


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

        self._finals = threading.Lock()

    def tend(self) -> None:
        """Start the finals that are due. Call a few times a second."""
        with self._finals, suppress(FarmError):
            for competition in self.competitions.awaiting_final():
                try:
                    if job := queue_final(competition, self.store, self.intake):
                        self.controls.take(job)
                except Exception as error:  # Whatever it is, the farm's other jobs must go on.
                    _log.warning("The final of %s can't start: %s", competition.name, error)
                    self.competitions.note_no_final(competition.name, str(error) or repr(error))

    def close(self, name: str) -> None:
        """End a competition's open phase. A final that has failed or was cancelled carries on."""
        with self._finals:
            self.competitions.close(name)
            final = final_in(self.store.of_competition(name))
            if final and final["status"] in ("failed", "cancelled"):
                job = StoredJob(self.store.database, final["id"])
                if job.path.is_dir():
                    job.update(status="queued", error=None, cancelled=False)
                    self.controls.take(job)
                else:
                    self.store.database.query("DELETE FROM jobs WHERE id = ?", job.id)

    def records_for(self, person: Person) -> list[Record]:
        """The jobs that a person may see."""
        return self.store.records(None if person.is_operator else person.name)

    def status_for(self, person: Person) -> dict[str, Any]:
        """The live page's state. An author gets the pool, and of the jobs only their own."""
        status = self.controls.status()
        if person.is_operator:
            return status
        own = {record["id"] for record in self.store.records(person.name)}
        health = status["health"] | {
            "problems": [
                {key: value for key, value in problem.items() if key != "advice"}
                for problem in status["health"]["problems"]
                if problem["job"] in (None, *own)
            ]
        }
        return status | {
            "health": health,
            "jobs": [job | {"location": ""} for job in status["jobs"] if job["id"] in own],
            "simulators": [
                one if one["job"] in own else one | {"job": None, "run": None} for one in status["simulators"]
            ],
            **{name: [event for event in status[name] if event["job"] in own] for name in ("errors", "obes")},
        }


def shown(record: Record, person: Person) -> dict[str, Any]:
    """A job's record as the API gives it. Where its results lie is for operators."""
    public = {name: value for name, value in record.items() if name not in ("last_seen", "scores", "role")}
    trouble = {"trouble": record["last_seen"].get("trouble")} if record["status"] in ENDED else {}
    return public | trouble | ({} if person.is_operator else {"location": ""})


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
