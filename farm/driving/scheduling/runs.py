"""A run under way, as the scheduler sees it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from farm.driving.oracle.records import Finding, TestRecord
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.wall_clock import WallClock
from farm.engine.recovery.attempts import AttemptId
from farm.engine.results.runs import RunRecord

# A quicker drive costs less to make again than to write twice.
_WORTH_KEEPING_S = 0.02


@dataclass(eq=False, slots=True)
class Drive:
    """A submitted road, until it is charged."""

    run: "ActiveRun"
    road: bytes
    generation_s: float
    queued_at: float
    finding: Finding | None = None
    queue_wait_s: float = 0.0
    attempts: int = 0
    # The failures that count against the road, and their nodes.
    strikes: int = 0
    failed_on: tuple[str, ...] = ()
    # For a finding from an earlier drive: the clock time that it took, which a wall budget is charged.
    prepaid_s: float = 0.0
    # False for a salvaged test that the generator didn't submit again.
    is_asked: bool = True
    # Whether its finding was reported as `Waiting`.
    is_kept: bool = False


@dataclass(eq=False, slots=True)
class SetupRecord:
    """How the drives of one job's setup have gone. `halted` says why its runs have to stop."""

    good_road: bytes | None = None
    agent_failures: int = 0
    halted: str | None = None


@dataclass(eq=False, slots=True)
class ActiveRun:
    """One attempt's roads, budget and clock.

    `pending` is the batch that the generator waits for; `queue` is the part of it not yet sent out.
    `salvaged` has, by number, the sound tests that lay behind a damaged file.
    """

    attempt_id: AttemptId
    setup: Setup
    ledger: Ledger
    clock: WallClock
    node: str
    generation_s: float
    record: SetupRecord
    salvaged: dict[int, TestRecord] = field(default_factory=dict)
    diverged: bool = False
    pending: deque[Drive] = field(default_factory=deque)
    queue: deque[Drive] = field(default_factory=deque)
    answers: list[Finding] = field(default_factory=list)
    # How many roads the generator waits to hear of; 0 while it is generating.
    asked: int = 0
    driving: int = 0
    closed: bool = False
    # When the generator must next be heard from.
    due_at: float = 0.0

    def take_salvaged(self, road: bytes, now: float) -> tuple[list[Drive], Drive | None]:
        """The salvaged tests that come before a new road because it isn't theirs, and the one that has it."""
        number = self.ledger.tests + len(self.pending) + 1
        unasked: list[Drive] = []
        while test := self.salvaged.pop(number + len(unasked), None):
            drive = Drive(self, test.road_points, test.generation_s, now, test.finding, test.queue_wait_s)
            drive.attempts, drive.prepaid_s = test.attempts, test.charged_s
            if test.road_points == road:
                return unasked, drive
            drive.is_asked, self.diverged = False, True
            unasked.append(drive)
        return unasked, None

    def newly_waiting(self) -> Iterator[TestRecord]:
        """Drives that ended out of turn since the last call, with the numbers that they will have."""
        for number, drive in enumerate(self.pending, self.ledger.tests + 1):
            if (
                (finding := drive.finding)
                and finding.simulation_s > _WORTH_KEEPING_S
                and not (drive.prepaid_s or drive.is_kept)
            ):
                drive.is_kept = True
                times = finding.simulation_s, drive.generation_s, drive.queue_wait_s
                yield TestRecord(number, drive.road, finding, *times, drive.attempts)

    def silent_ending(self, now: float) -> RunRecord:
        """How a run ends that is stopped from outside."""
        budget = self.setup.budget
        if self.record.halted:
            return RunRecord("cancelled", self.record.halted)
        if self.ledger.exhausted or (
            budget.kind == "wall" and self.clock.while_generating(now) >= budget.amount
        ):
            return RunRecord("done", "The generator did not end with its budget, and was stopped.")
        limit_s = self.setup.generation_budget
        return RunRecord("timeout", f"The generator used up its generation budget of {limit_s:g} s.", limit_s)
