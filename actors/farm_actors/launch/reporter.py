"""The actor that writes a standing farm's reports, so that their libraries load once for all jobs."""

import io
import os
from typing import Any

import ray

from farm_actors.cluster.environment import restore_user_home


class ReporterActor:
    """Writes one report at a time, apart from the process that has to answer requests."""

    def __init__(self, storage_variables: dict[str, str]) -> None:
        restore_user_home()
        os.environ.update(storage_variables)

    def finish(self, track_name: str, location: str, is_entry: bool) -> tuple[str, dict[str, Any]]:
        """Write a job's report. Returns the closing lines of its log, and for an entry its scores."""
        from rich.console import Console

        from farm.engine.track import find_track
        from farm.operations.monitoring.terminal import print_totals
        from farm.operations.service.competitions import entry_scores

        track = find_track(track_name)
        (notes, totals), lines = track.conclude(location), io.StringIO()
        lines.writelines(f"{note}\n" for note in notes)
        print_totals(totals, Console(file=lines, width=200))
        return lines.getvalue(), entry_scores(track, location) if is_entry else {}


remote_reporter = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=2)(ReporterActor)
