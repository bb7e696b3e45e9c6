"""How long a job waits while no simulator works."""

from collections.abc import Callable

from farm.engine.recovery.faults import Fault
from farm.engine.recovery.ports import Stall

# Simulators take a while to find a node, which is no news.
_QUIET_S = 20.0


def stall_of(
    outage: Fault | None,
    needs: dict[str, float],
    wait_timeout_s: float,
    nodes_are_coming: Callable[[], bool],
) -> Stall | None:
    """What to tell the job's driver. `needs` has the resources of one simulator."""
    if not outage or not (outage.message or outage.seconds > min(_QUIET_S, wait_timeout_s)):
        return None
    each = ", ".join(f"{name} {amount:g}" for name, amount in needs.items()) or "a CPU"
    cause = outage.message or f"No node has room for one; each needs {each}."
    warning = f"Waiting for a simulator. {cause.splitlines()[0]}"
    if outage.final or (outage.seconds > wait_timeout_s and not nodes_are_coming()):
        return Stall(warning, f"No simulator is left. {cause}")
    return Stall(warning)
