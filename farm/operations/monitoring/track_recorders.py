"""The two kinds of `Recorder`: driving's takes tests, and that of a staged track takes stages."""

from typing import Any

from farm.driving.records import TestRecord
from farm.driving.results.run_files import RunFiles, Totals
from farm.driving.scheduling.ledger import Ledger
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId, Progress
from farm.engine.results.manifest import Manifest, track_of
from farm.engine.results.stages import StageFiles, StageRecord
from farm.engine.results.writer import BaseWriter
from farm.engine.track import StagedTrack, find_track
from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.recorder import Recorder


def open_recorder(
    job: str, location: str, manifest: Manifest, redo: list[RunKey], monitor: Monitor
) -> Recorder[Any]:
    """Take a job's results folder, with the recorder that its track needs."""
    track = find_track(track_of(manifest))
    writer = track.writer(location, manifest, redo)
    if isinstance(track, StagedTrack):
        return StageRecorder(job, writer, monitor, len(track.stage_names(writer.folder.campaign)))
    return DrivingRecorder(job, writer, monitor)


class DrivingRecorder(Recorder[RunFiles]):
    """Takes the tests that the scheduler has charged."""

    def add(self, attempt_id: AttemptId, record: TestRecord) -> None:
        """Store a test."""
        if self._fence.admits(attempt_id):
            self._writer.run(attempt_id.key).add(record)
            self._monitor.test_recorded(self._job, attempt_id.key, record)

    def _carry_on(self, key: RunKey) -> Progress:
        files = self._writer.run(key)
        totals = files.totals
        if totals.tests:
            files.flush()  # Replay reads the files.
        self._show(key, totals)
        return Progress(totals.tests, totals.charged_s, totals.generation_s)

    def _show_stored(self, key: RunKey) -> None:
        self._show(key, Totals.of(self.folder, key))

    def _show(self, key: RunKey, totals: Totals) -> None:
        ledger = Ledger(self.folder.campaign.setups[key.setup], totals.tests, totals.charged_s)
        self._monitor.run_restored(self._job, key, dict(totals.outcomes), totals.obes, ledger.used_ratio)


class StageRecorder(Recorder[StageFiles]):
    """Takes each stage of a run as it ends."""

    def __init__(self, job: str, writer: BaseWriter[StageFiles], monitor: Monitor, stages: int) -> None:
        self._stages, self._stored = stages, writer.folder.stored_counts()
        super().__init__(job, writer, monitor)

    def add(self, attempt_id: AttemptId, record: StageRecord) -> None:
        """Store a stage."""
        if self._fence.admits(attempt_id):
            files = self._writer.run(attempt_id.key)
            files.add(record)
            self._monitor.stage_recorded(self._job, attempt_id.key, files.steps / self._stages)

    def stages_of(self, key: RunKey) -> list[StageRecord]:
        """What a run's next stage builds on."""
        return self._writer.run(key).stages

    def _carry_on(self, key: RunKey) -> Progress:
        return Progress(self._writer.run(key).steps)

    def _show_stored(self, key: RunKey) -> None:
        self._monitor.run_restored(self._job, key, {}, 0, self._stored[key] / self._stages)
