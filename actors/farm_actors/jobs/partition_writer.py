"""The actor that writes the runs of one partition, in a folder that the metrics actor holds."""

import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING, cast

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayError

from farm.engine.recovery.ports import JobEnd
from farm_actors.jobs.writer import JobWriter

if TYPE_CHECKING:
    from farm.operations.monitoring.monitor import Monitor

_RELAY_EVERY_S = 0.5


class WriterActor(JobWriter):
    """What the dashboards show of its runs goes on to the metrics actor."""

    joins = True

    def __init__(self, partition: int, metrics: ActorHandle, storage_variables: dict[str, str]) -> None:
        from farm.operations.monitoring.relay import MonitorRelay

        self._relay, self._metrics, self._relaying = MonitorRelay(partition), metrics, threading.Lock()
        super().__init__(cast("Monitor", self._relay), storage_variables)
        threading.Thread(target=self._keep_relaying, daemon=True).start()

    def close_job(self, job: str, status: JobEnd) -> str | None:
        """Also see that the dashboards have everything."""
        unwritten = super().close_job(job, status)
        self._pass_on()
        return unwritten

    def _keep_relaying(self) -> None:
        while True:
            time.sleep(_RELAY_EVERY_S)
            self._pass_on()

    def _pass_on(self) -> None:
        # If the metrics actor has died, this one is replaced with it.
        with self._relaying, suppress(RayError):
            if calls := self._relay.take():
                ray.get(self._metrics.relay.remote(calls))


remote_writer = ray.remote(num_cpus=0, concurrency_groups={"health": 1})(WriterActor)
