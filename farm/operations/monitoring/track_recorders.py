"""The two kinds of `Recorder`: driving's takes tests, and that of a staged track takes stages."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from farm.driving.oracle.records import TestRecord
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.run_files import RunFiles, Totals
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.reuse import MAX_BYTES, Driven, size_of
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId, Progress
from farm.engine.results import layout
from farm.engine.results.damage import DamagedFile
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

    folder: ResultsFolder

    def add(self, attempt_id: AttemptId, record: TestRecord) -> None:
        """Store a test."""
        if self._fence.admits(attempt_id):
            with self._writing():
                self._writer.run(attempt_id.key).add(record)
            with self._showing():
                self._monitor.test_recorded(self._job, attempt_id.key, record)

    def driven(self, setups: Collection[str]) -> list[Driven]:
        """The stored drives under these setups that can be reused, as many as a scheduler keeps."""
        self.flush()
        found, size = [], 0
        # Unfinished runs are the likeliest to repeat their roads.
        for key in sorted(self.folder.started_runs(), key=lambda key: (key not in self._unfinished, key)):
            with suppress(DamagedFile):
                for _, road, finding, *_ in self.folder.records(key) if key.setup in setups else ():
                    if finding.trace and not finding.reused:
                        found.append((key.setup, road, finding))
                        if (size := size + size_of(road, finding)) > MAX_BYTES:
                            return found[::-1]
        return found[::-1]

    def _carry_on(self, key: RunKey) -> Progress:
        totals = self._writer.run(key).totals
        self._show(key, totals)
        has_salvage = self.folder.store.exists(f"{layout.SALVAGED}/{layout.run_name(key)}")
        return Progress(totals.tests, totals.charged_s, totals.generation_s, has_salvage)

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
            with self._showing():
                self._monitor.stage_recorded(self._job, attempt_id.key, files.steps / self._stages)

    def stages_of(self, key: RunKey) -> list[StageRecord]:
        """What a run's next stage builds on."""
        return self._writer.run(key).stages

    def _carry_on(self, key: RunKey) -> Progress:
        return Progress(self._writer.run(key).steps)

    def _show_stored(self, key: RunKey) -> None:
        self._monitor.run_restored(self._job, key, {}, 0, self._stored[key] / self._stages)
