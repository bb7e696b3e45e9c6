"""One run in this process, under the real scheduling policy: for debugging a generator, not for results."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from farm.core.errors import BudgetExhausted, FarmError
from farm.driving.generators.run import Reply, Run
from farm.driving.oracle.records import TestRecord
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.events import Charged
from farm.driving.scheduling.fair_share import JobShare
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.rejection import rejection
from farm.driving.scheduling.scheduler import Scheduler
from farm.driving.simulators.batch import drive_all
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId


class _DirectLink:
    def __init__(self, setup: Setup, runner: SimulatorRunner, records: list[TestRecord]) -> None:
        self._runner = runner
        self._records = records
        self._scheduler = Scheduler(rejection, time.monotonic)
        attempt_id = AttemptId("rehearsal", RunKey("tool", "setup", 1), 1)
        self._scheduler.shares.jobs[attempt_id.job] = JobShare()
        self._run = self._scheduler.open_run(attempt_id, setup, Ledger(setup), 0.0, "localhost")

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        scheduler = self._scheduler
        scheduler.submit(self._run, roads, generation_s)
        while not scheduler.answered:
            self._runner.start()
            scheduler.pool.set_state(scheduler.pool.member("simulator"), "idle")
            for lease in scheduler.assign():
                batch = [(road, setup) for _, setup, road in lease.roads()]
                scheduler.complete(lease, *drive_all(self._runner, batch))
            if self._run.record.halted:
                raise FarmError(self._run.record.halted)
            if scheduler.pool.sick and (outage := scheduler.pool.outage(wanted=True)):
                raise FarmError(outage.message)
        self._records += [event.record for event in scheduler.events if isinstance(event, Charged)]
        scheduler.events.clear()
        _, findings = scheduler.answered.pop()
        return Reply(findings, self._run.ledger.remaining)


def rehearse(
    generator: Callable[[Run], object],
    setup: Setup,
    seed: int,
    simulator: SimulatorSpec | None = None,
    records: list[TestRecord] | None = None,
) -> list[TestRecord]:
    """Run a generator and return its tests. If it may raise, give a list as `records` to keep them."""
    records = [] if records is None else records
    runner = SimulatorRunner(simulator or BuiltinSpec())
    try:
        with tempfile.TemporaryDirectory(prefix="farm-run-") as folder, suppress(BudgetExhausted):
            generator(Run(setup, seed, _DirectLink(setup, runner, records), lambda: Path(folder)))
    finally:
        runner.close()
    return records
