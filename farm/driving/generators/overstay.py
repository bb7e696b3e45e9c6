"""When a generator that is still going has to be stopped, and what its end means for its attempt."""

from farm.driving.generators.link import SchedulerLink
from farm.driving.generators.replay import ReplayLink
from farm.driving.generators.stopwatch import Stopwatch
from farm.driving.scenario.setup import Setup
from farm.engine.recovery.attempts import Ending
from farm.engine.results.runs import RunRecord

# After `BudgetExhausted` a generator may save its work; one that keeps submitting isn't doing that.
_WRAP_UP_S = 30.0
_GRACE_S = 2.0


def overstay(setup: Setup, link: SchedulerLink, replay: ReplayLink, stopwatch: Stopwatch) -> RunRecord | None:
    """How the run ends if it must end now, else None."""
    if link.abandoned or (replay.diverged and replay.restart):
        return RunRecord("cancelled")
    if (refused_for_s := link.refused_for_s) is not None:
        allowed_s = _GRACE_S if link.refusals > 1 else min(_WRAP_UP_S, setup.generation_budget)
        if refused_for_s > allowed_s:
            return RunRecord("done", "The generator went on after BudgetExhausted, and was stopped.")
        return None
    if not stopwatch.begun:
        return None
    if (
        setup.budget.kind == "wall"
        and stopwatch.elapsed_s > link.remaining + _GRACE_S
        and not replay.replaying
    ):
        return RunRecord("done", "The generator went on after its budget, and was stopped.")
    if stopwatch.elapsed_s + (0.0 if replay.replaying else link.generation_s) > setup.generation_budget:
        return RunRecord(
            "timeout", f"The generator used up its generation budget of {setup.generation_budget:g} s."
        )
    return None


def attempt_ending(record: RunRecord, link: SchedulerLink, replay: ReplayLink) -> Ending:
    """How an attempt ends whose generator ended as `record` says, which counts only if all else went well."""
    if link.abandoned:
        return "abandoned"
    if replay.diverged or (replay.replaying and record.status == "done"):
        return "diverged" if replay.restart else record._replace(diverged=True)
    return record
