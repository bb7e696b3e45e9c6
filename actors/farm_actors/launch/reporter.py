"""The actor that writes a standing farm's reports, so that their libraries load once for all jobs."""

import io
import os
from typing import TYPE_CHECKING

import ray

from farm_actors.cluster.environment import restore_user_home

if TYPE_CHECKING:
    from farm.engine.hosting import Board


class ReporterActor:
    """Writes one report at a time, apart from the process that has to answer requests."""

    def __init__(self, storage_variables: dict[str, str]) -> None:
        restore_user_home()
        os.environ.update(storage_variables)

    def finish(
        self, track_name: str, location: str, competes: bool
    ) -> tuple[str, dict[str, "Board"], str | None]:
        """Write a job's report. Returns its log's closing lines, its boards, and `why_worthless`."""
        from rich.console import Console

        from farm.engine.track import find_track, open_results
        from farm.operations.monitoring.terminal import print_totals

        track = find_track(track_name)
        (notes, totals), lines = track.conclude(location), io.StringIO()
        lines.writelines(f"{note}\n" for note in notes)
        print_totals(totals, Console(file=lines, width=200))
        boards = track.hosting.boards(location) if competes else {}
        return lines.getvalue(), boards, track.hosting.why_worthless(open_results(location))


remote_reporter = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=2)(ReporterActor)
