"""Gives a job the recorder of its track."""

from typing import Any

from farm.driving.scheduling.recorder import DrivingRecorder
from farm.engine.campaign.runs import RunKey
from farm.engine.results.manifest import Manifest, track_of
from farm.engine.track import StagedTrack, find_track
from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.recorder import Recorder
from farm.operations.monitoring.stage_recorder import StageRecorder


def open_recorder(
    job: str, location: str, manifest: Manifest, redo: list[RunKey], monitor: Monitor
) -> Recorder[Any]:
    """Take a job's results folder."""
    track = find_track(track_of(manifest))
    writer = track.writer(location, manifest, redo)
    if isinstance(track, StagedTrack):
        return StageRecorder(job, writer, monitor, len(track.stage_names(writer.folder.campaign)))
    return DrivingRecorder(job, writer, monitor)
