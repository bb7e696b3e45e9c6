"""The `Recorder` of every staged track."""

from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId, Progress
from farm.engine.results.stages import StageFiles, StageRecord
from farm.engine.results.writer import BaseWriter
from farm.operations.monitoring.monitor import Monitor
from farm.operations.monitoring.recorder import Recorder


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
