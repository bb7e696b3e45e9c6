"""Whose road a free simulator drives next."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from farm.driving.scheduling.reuse import KnownDrives
from farm.driving.scheduling.runs import ActiveRun, SetupRecord


@dataclass(eq=False)
class JobShare:
    """One job's claim on the pool. It gets nothing while `holds` names a reason."""

    max_share: float = 1.0
    owner: str = ""
    holds: set[str] = field(default_factory=set)
    driving: int = 0
    last_turn: int = 0
    setups: defaultdict[str, SetupRecord] = field(default_factory=lambda: defaultdict(SetupRecord))
    known: KnownDrives | None = None
    # Runs with queued roads, by how many they have on simulators, longest-waiting first. Buckets
    # keep a decision's cost the same for ten runs and for ten thousand.
    _buckets: dict[int, OrderedDict[ActiveRun, None]] = field(default_factory=dict)
    _filed_under: dict[ActiveRun, int] = field(default_factory=dict)

    def refile(self, run: ActiveRun) -> None:
        """Call after a run's queue or its count of drives has changed."""
        old = self._filed_under.pop(run, None)
        if old is not None:
            del self._buckets[old][run]
            if not self._buckets[old]:
                del self._buckets[old]
        if run.queue:
            self._buckets.setdefault(run.driving, OrderedDict())[run] = None
            self._filed_under[run] = run.driving

    def neediest_run(self) -> ActiveRun | None:
        """The run with queued roads that has the fewest simulators."""
        return next(iter(self._buckets[min(self._buckets)])) if self._buckets else None

    def halted(self) -> dict[str, str]:
        """The setups that were stopped, and why."""
        return {name: record.halted for name, record in self.setups.items() if record.halted}

    def hold(self, reason: str, held: bool) -> None:
        """Hold the job back for a reason, or drop that reason."""
        (self.holds.add if held else self.holds.discard)(reason)

    def may_drive(self, pool_size: int) -> bool:
        """Whether the job may have one more simulator. A cap never goes below one."""
        return not self.holds and (
            self.max_share >= 1 or self.driving < max(1, int(self.max_share * pool_size))
        )


class FairShare:
    """Max-min fairness between owners, then jobs, then runs, so that none gains by splitting up."""

    def __init__(self) -> None:
        self.jobs: dict[str, JobShare] = {}
        self._turn = 0

    def next_run(self, pool_size: int) -> ActiveRun | None:
        """Take a turn: the neediest run of the neediest job of the owner that has the fewest simulators."""
        for job in self._neediest_first():
            if job.may_drive(pool_size) and (run := job.neediest_run()):
                self._turn += 1
                job.last_turn = self._turn
                return run
        return None

    def _neediest_first(self) -> Iterable[JobShare]:
        jobs = self.jobs.values()
        if len(jobs) == 1:
            return jobs
        owners: dict[str, tuple[int, int]] = {}
        for job in jobs:
            driving, last_turn = owners.get(job.owner, (0, 0))
            owners[job.owner] = driving + job.driving, max(last_turn, job.last_turn)
        return sorted(jobs, key=lambda job: (owners[job.owner], job.driving, job.last_turn))
