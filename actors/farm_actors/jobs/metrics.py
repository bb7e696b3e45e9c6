"""The metrics actor: it holds the results folders, and is the source of `/metrics` and the live page."""

import math
import time
from typing import TYPE_CHECKING, Any

import ray

from farm.engine.recovery.ports import JobEnd
from farm.engine.scheduling.snapshot import Snapshot
from farm_actors.jobs.writer import JobWriter

if TYPE_CHECKING:
    from farm.operations.monitoring.submitted import SubmittedJob

# A page looks every second, unless its machine is busy.
_EVERY_PAGE_LOOKS_S, _OPEN_PAGE_S = 1.3, 4.0


class MetricsActor(JobWriter):
    """Adds the dashboards to the writer of all results."""

    def __init__(
        self,
        simulator: str | None,
        expire_after_s: float | None,
        storage_variables: dict[str, str],
        expected_drive_s: float,
    ) -> None:
        # Imported here, so that the processes which only call this actor don't load Arrow.
        from farm.operations.monitoring.monitor import Monitor

        self._has_scheduler = simulator is not None
        monitor = Monitor(
            simulator or "none", expire_after_s=expire_after_s, expected_drive_s=expected_drive_s
        )
        super().__init__(monitor, storage_variables)

    @ray.method(concurrency_group="health")
    def status(self) -> dict[str, Any]:
        """The state that `/status.json` shows."""
        return self._monitor.status()

    @ray.method(concurrency_group="health")
    def scrape_age_s(self) -> float | None:
        """How long ago `/metrics` was last fetched."""
        at = self._server.last_scrape_at
        return None if at is None else time.monotonic() - at

    @ray.method(concurrency_group="health")
    def show_ending(self, job: str, end: JobEnd, cause: str) -> None:
        """Show how a one-off farm's job has ended."""
        self._monitor.job_closed(job, end, cause)
        self.let_pages_look()

    @ray.method(concurrency_group="health")
    def let_pages_look(self) -> None:
        """Return once any open page has seen the present state."""
        shown_at = time.monotonic()
        if shown_at - (self._server.last_look_at or -math.inf) < _OPEN_PAGE_S:
            time.sleep(_EVERY_PAGE_LOOKS_S)
            while (self._server.last_look_at or 0) < shown_at and time.monotonic() - shown_at < _OPEN_PAGE_S:
                time.sleep(0.2)

    def listen(self, host: str, ports: list[int]) -> int | OSError:
        """Serve on the first free port."""
        from farm.operations.monitoring.server import MonitorServer

        for port in ports:
            try:
                self._server = MonitorServer(self._monitor, host, port)
            except OSError as error:
                refusal = error
            else:
                return self._server.port
        return refusal

    def list_jobs(self, submitted: list["SubmittedJob"]) -> None:
        """Take a standing farm's list of jobs, for the live page."""
        self._monitor.jobs_listed(submitted)

    def note(self, message: str) -> None:
        """Show one of the farm's own troubles on the live page."""
        self._monitor.error(message)

    def _after_tick(self) -> None:
        if not self._has_scheduler:
            self._monitor.snapshot(Snapshot())  # It keeps the pace and the time left.


remote_metrics = ray.remote(num_cpus=0, concurrency_groups={"health": 1})(MetricsActor)
