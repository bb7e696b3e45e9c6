"""Every kind of problem that a farm can have. The page, `farm status`, `/metrics` and the alerts share them.

`health.py` finds those that hold now, and `runbook.md` says what to do about each.
"""

from typing import Literal, NamedTuple


class Kind(NamedTuple):
    """One that has lasted for `alert_after` raises an alert with its `summary`. Without that it never does.

    In a summary, JOB and NODE stand for the problem's own, or for nothing.
    """

    severity: Literal["critical", "warning"]
    alert_after: str | None = None
    summary: str = ""


KINDS = {
    "FarmSchedulerSilent": Kind("critical", "1m", "The scheduler is silent."),
    "FarmSimulatorsDown": Kind("critical", "1m", "No simulator works, and roads are queued."),
    "FarmDrivesHang": Kind("critical", "1m", "Every busy simulator hangs in its drive."),
    "FarmPoolIdle": Kind("critical", "5m", "Roads are queued, and no simulator is driving."),
    "FarmCampaignStalled": Kind("critical", "1m", "JOB finishes no tests."),
    "FarmResultsNotWritten": Kind("critical", "1m", "The results of JOB are not being written."),
    "FarmDiskNearlyFull": Kind("warning", "2m", "The results disk of JOB is nearly full."),
    "FarmNodeUnreachable": Kind("warning", "1m", "NODE can't be reached."),
    "FarmSimulatorLost": Kind("warning", "2m", "Simulators on NODE are lost, failing or quarantined."),
    "FarmSimulatorCrashLooping": Kind("warning", "1m", "Simulators on NODE keep restarting."),
    "FarmHighErrorRate": Kind("warning", "2m", "Many drives of JOBNODE end in error."),
    "FarmJobFailed": Kind("warning"),
    "FarmJobStopped": Kind("warning"),
    "FarmNoResults": Kind("warning"),
}
"""By name, which is also the alert's and the heading of its entry in the runbook."""


class Problem(NamedTuple):
    """What is wrong now. `holds` has the jobs that stand still for it.

    `words` fill in the capitals of the runbook's first step, beside its node and its job's.
    """

    name: str
    message: str
    node: str | None = None
    job: str | None = None
    holds: frozenset[str] = frozenset()
    words: tuple[tuple[str, str], ...] = ()

    @property
    def severity(self) -> str:
        return KINDS[self.name].severity
