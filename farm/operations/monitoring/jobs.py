"""Running totals of one job: by run, and by tool and setup."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, get_args

from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.budget import TYPICAL_TEST_S, Budget
from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import Outcome, RunRecord, RunStatus
from farm.engine.scheduling.snapshot import RunView
from farm.operations.monitoring.news import TestNews
from farm.operations.monitoring.series import Histogram, Pace, Recent

JobEnd = Literal["done", "cancelled", "failed"]

_UNENDED = ("pending", "running")
OUTCOMES: tuple[str, ...] = get_args(Outcome)
# A cancelled run is not among them, since it can be resumed.
_FINISHED = ("done", "crashed", "timeout")
RUN_STATUSES: tuple[str, ...] = (*_UNENDED, *get_args(RunStatus))
RECENT_S = 600.0


@dataclass(slots=True)
class ToolTally:
    """The repetitions of one tool under one setup, added up."""

    tool: str
    setup: str
    budget: Budget
    tests: dict[str, int] = field(default_factory=lambda: dict.fromkeys(OUTCOMES, 0))
    runs: Counter[str] = field(default_factory=Counter)
    obes: int = 0
    budgets_used: float = 0.0
    budgets_forgone: float = 0.0  # what ended runs left unspent
    generation_s: float = 0.0

    @property
    def run_size(self) -> float:
        """Roughly how many tests one run takes."""
        return self.budget.amount / (1 if self.budget.kind == "tests" else TYPICAL_TEST_S)

    @property
    def budget_used_ratio(self) -> float:
        return min(1.0, round(self.budgets_used / self.runs.total(), 6))

    @property
    def has_failed(self) -> bool:
        """Whether every run has crashed or timed out."""
        return self.runs["crashed"] + self.runs["timeout"] == self.runs.total()

    @property
    def settled_ratio(self) -> float:
        """Like `budget_used_ratio`, but a finished run counts as whole."""
        return min(1.0, round((self.budgets_used + self.budgets_forgone) / self.runs.total(), 6))

    @property
    def progress(self) -> float:
        """A tool that has failed has come only as far as its budget shows."""
        return self.budget_used_ratio if self.has_failed else self.settled_ratio


@dataclass(slots=True)
class RunTally:
    """One run's share of its tool's totals, kept so that it can be taken back."""

    total: ToolTally
    status: str = "pending"
    tests: dict[str, int] = field(default_factory=dict)
    obes: int = 0
    charged_ratio: float = 0.0
    budget_used_ratio: float = 0.0  # ahead of what is charged where the budget is on the clock
    generation_s: float = 0.0

    def set_state(self, status: str, budget_used_ratio: float) -> None:
        self._contribute(-1)
        self.status, self.budget_used_ratio = status, min(1.0, budget_used_ratio)
        self._contribute(1)

    def spend(self, share: float) -> None:
        self.budget_used_ratio += share
        self.total.budgets_used += share
        if self.status in _FINISHED:
            self.total.budgets_forgone -= share

    def add_tests(self, outcome: str, count: int, obes: int = 0) -> None:
        self.tests[outcome] = self.tests.get(outcome, 0) + count
        self.total.tests[outcome] += count
        self.obes += obes
        self.total.obes += obes

    def note_generation(self, seconds: float) -> None:
        # A run that starts again counts from zero, and the total must not fall.
        self.total.generation_s += max(0.0, seconds - self.generation_s)
        self.generation_s = max(seconds, self.generation_s)

    def _contribute(self, sign: int) -> None:
        self.total.runs[self.status] += sign
        self.total.budgets_used += sign * self.budget_used_ratio
        if self.status in _FINISHED:
            self.total.budgets_forgone += sign * (1 - self.budget_used_ratio)


class JobTally:
    """A campaign, or a shard of one, as far as it has come."""

    def __init__(
        self, job: str, campaign: BaseCampaign, runs: list[RunKey], location: str, now: float
    ) -> None:
        self.id, self.campaign, self.location = job, campaign, location
        self.opened_at = self.advanced_at = self.flushed_at = self._ticked_at = now
        # The time that it ran before the farm was restarted.
        self.earlier_s = 0.0
        self.closed_at: float | None = None
        self.end: JobEnd | None = None
        self.label = campaign.name
        # Why the job failed, or else its latest run that crashed or drive that was an error.
        self.cause = ""
        self.paused = self.uses_pool = False
        self._paused_s = 0.0
        self.queued = 0
        self.flush_error: str | None = None
        self.disk_free_bytes: int | None = None
        self.disk_total_bytes: int | None = None
        self.queue_wait = Histogram()
        self.recent_drives, self.recent_errors = Recent(RECENT_S), Recent(RECENT_S)
        self.tools: dict[tuple[str, str], ToolTally] = {}
        self._runs: dict[RunKey, RunTally] = {}
        # Since the last snapshot. Restored tests are left out, or the time left would be wrong.
        self._new_work = 0.0
        self._pace = Pace()
        for key in runs:
            self._run(key)

    @property
    def status(self) -> str:
        return self.end or ("paused" if self.paused else "running")

    def restore(self, key: RunKey, tests: dict[str, int], obes: int, budget_used_ratio: float) -> None:
        run = self._run(key)
        for outcome in OUTCOMES:
            run.add_tests(outcome, tests.get(outcome, 0) - run.tests.get(outcome, 0), obes - run.obes)
        run.charged_ratio = budget_used_ratio
        run.set_state(run.status, budget_used_ratio)

    def start(self, key: RunKey) -> None:
        run = self._run(key)
        run.set_state("running", run.budget_used_ratio)

    def put_off(self, key: RunKey) -> None:
        run = self._run(key)
        run.set_state("pending", run.budget_used_ratio)

    def finish(self, key: RunKey, record: RunRecord) -> None:
        run = self._run(key)
        run.note_generation(record.generation_s)
        run.set_state(record.status, run.budget_used_ratio)

    def record(self, key: RunKey, test: TestNews, now: float) -> None:
        run = self._run(key)
        run.add_tests(test.outcome, 1, test.obe is not None)
        self.advanced_at = now
        budget = run.total.budget
        run.charged_ratio += (1 if budget.kind == "tests" else test.charged_s) / budget.amount
        self._spend(run, run.charged_ratio)
        if test.outcome != "invalid":
            self.queue_wait.observe(test.queue_wait_s)
            self.recent_drives.add(now)
            if test.outcome == "error":
                self.recent_errors.add(now)

    def advance(self, key: RunKey, share: float, now: float) -> None:
        """Note what share of its stages a run has stored."""
        self.advanced_at = now
        self._spend(self._run(key), share)

    def observe(self, views: list[RunView], paused: bool, was_held: bool, now: float) -> None:
        """Take in this job's part of a snapshot. `was_held` says if it has stood still since the last."""
        if self.end:
            return
        self.paused, self.uses_pool = paused, bool(views)
        self.queued = sum(view.queued for view in views)
        for view in views:
            run = self._run(view.key)
            run.note_generation(view.generation_s)
            if run.total.budget.kind == "wall":
                self._spend(run, view.budget_used_ratio)
        seconds, self._ticked_at = max(0.0, now - self._ticked_at), now
        if paused:
            self.advanced_at = now
            self._paused_s += seconds
        self._pace.note(seconds, self._new_work, paused or was_held)
        self._new_work = 0.0

    def elapsed_s(self, now: float) -> float:
        """The time that it has run, without its pauses."""
        until = self._ticked_at if self.paused else self.closed_at or now
        return until - self.opened_at - self._paused_s + self.earlier_s

    def close(self, end: JobEnd, now: float) -> None:
        self.end, self.closed_at, self.queued = end, self.closed_at or now, 0
        for run in self._runs.values():
            if run.status == "running":
                run.set_state("cancelled", run.budget_used_ratio)

    @property
    def size(self) -> float:
        """Roughly how many tests the whole job takes."""
        return sum(tool.run_size * tool.runs.total() for tool in self.tools.values())

    @property
    def trouble(self) -> str | None:
        """Why a job's results are worthless, however far it has come."""
        runs = sum((tool.runs for tool in self.tools.values()), Counter())
        tests = sum((Counter(tool.tests) for tool in self.tools.values()), Counter())
        if runs.total() and runs["crashed"] + runs["timeout"] == runs.total():
            return "every run crashed" if not runs["timeout"] else "no run finished"
        return (
            "every drive was an error"
            if self.end and tests["error"] and not tests["pass"] + tests["fail"]
            else None
        )

    def progress(self) -> float:
        if self.size and all(tool.has_failed for tool in self.tools.values()):
            return sum(tool.run_size * tool.budgets_used for tool in self.tools.values()) / self.size
        return 1 - self._work_left() / self.size if self.size else 1.0

    def time_left_s(self) -> float | None:
        """None unless the job runs and has shown its pace."""
        pace = self._pace.per_second()
        return self._work_left() / pace if pace and self.status == "running" else None

    def _work_left(self) -> float:
        return sum(
            tool.run_size * tool.runs.total() * (1 - tool.settled_ratio) for tool in self.tools.values()
        )

    def _spend(self, run: RunTally, budget_used_ratio: float) -> None:
        more = min(1.0, budget_used_ratio) - run.budget_used_ratio
        if more > 0:
            run.spend(more)
            self._new_work += more * run.total.run_size

    def _run(self, key: RunKey) -> RunTally:
        if key not in self._runs:
            tool, setup, _ = key
            if (tool, setup) not in self.tools:
                self.tools[tool, setup] = ToolTally(tool, setup, self.campaign.budget_of(setup))
            self._runs[key] = RunTally(self.tools[tool, setup])
            self.tools[tool, setup].runs["pending"] += 1
        return self._runs[key]
