"""Where a charged test goes: into the results folder, and onto the dashboards."""

from collections.abc import Collection
from contextlib import suppress

from farm.driving.oracle.records import TestRecord
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.run_files import RunFiles, Totals
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.reuse import MAX_BYTES, Driven, size_of
from farm.driving.scheduling.seen_obe import SeenObe
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId, Progress
from farm.engine.results import layout
from farm.engine.results.damage import DamagedFile
from farm.operations.monitoring.news import TestNews
from farm.operations.monitoring.recorder import Recorder


class DrivingRecorder(Recorder[RunFiles]):
    """Takes the tests that the scheduler has charged."""

    folder: ResultsFolder

    def add(self, attempt_id: AttemptId, record: TestRecord) -> None:
        """Store a test."""
        if self._fence.admits(attempt_id):
            with self._writing():
                self._writer.run(attempt_id.key).add(record)
                if printed := record.finding.printed:
                    lines = [f"agent, test {record.number}: {line}" for line in printed]
                    self.log(attempt_id, record.finding.node or "", "agent", lines)
            with self._showing():
                self._monitor.test_recorded(self._job, attempt_id.key, self._news_of(attempt_id.key, record))

    def keep_waiting(self, attempt_id: AttemptId, record: TestRecord) -> None:
        """Keep a test that was driven out of turn, for the run's next attempt."""
        if self._fence.admits(attempt_id):
            self._writer.run(attempt_id.key).keep_waiting(record)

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

    def _news_of(self, key: RunKey, record: TestRecord) -> TestNews:
        finding = record.finding
        obe = SeenObe(record, self.folder.campaign.setups[key.setup].lane_width_m) if finding.obe else None
        times = record.charged_s, record.queue_wait_s, finding.simulation_s
        return TestNews(finding.outcome, finding.reason, finding.node, *times, obe)

    def _carry_on(self, key: RunKey) -> Progress:
        totals = self._writer.run(key).totals
        self._show(key, totals)
        has_salvage = self.folder.store.exists(layout.salvage_folder(key))
        return Progress(totals.tests, totals.charged_s, totals.generation_s, has_salvage)

    def _show_stored(self, key: RunKey) -> None:
        self._show(key, Totals.of(self.folder, key))

    def _show(self, key: RunKey, totals: Totals) -> None:
        ledger = Ledger(self.folder.campaign.setups[key.setup], totals.tests, totals.charged_s)
        self._monitor.run_restored(self._job, key, dict(totals.outcomes), totals.obes, ledger.used_ratio)
