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
    nodes_came_ago_s: Callable[[], float],
) -> Stall | None:
    """What to tell the job's driver. `needs` has the resources of one simulator.

    The wait begins anew whenever nodes are seen on their way, since one that has booted has yet to join.
    """
    if not outage or not (outage.message or outage.seconds > min(_QUIET_S, wait_timeout_s)):
        return None
    each = ", ".join(f"{name} {amount:g}" for name, amount in needs.items()) or "a CPU"
    cause = outage.message or f"No node has room for one; each needs {each}."
    warning = f"Waiting for a simulator. {cause.splitlines()[0]}"
    if outage.final or (outage.seconds > wait_timeout_s and nodes_came_ago_s() > wait_timeout_s):
        return Stall(warning, f"No simulator is left. {cause}")
    return Stall(warning)
