"""Tells whose fault a failed drive was: the road's, a sick simulator's or a broken agent's.

Only the road's own fault costs its tool a test. A *probe*, the drive of a road known to be good, decides.
"""

from dataclasses import dataclass
from typing import NamedTuple

from farm.driving.oracle.records import Finding
from farm.driving.scenario.roads.points import pack_points
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.runs import ActiveRun, Drive
from farm.engine.recovery.faults import Fault

MAX_ATTEMPTS = 3
# An agent that has driven a road is probed after this many failures in a row.
_AGENT_DOUBT = 3
# One that has driven nothing but probes is given up after this many.
_AGENT_LIMIT = 10


class Probe(NamedTuple):
    """A drive that is charged to nobody. `suspect` is the failed drive that waits for its outcome."""

    job: str
    setup: Setup
    road: bytes
    suspect: Drive | None = None


@dataclass(eq=False, slots=True)
class Doubt:
    """What a failed drive waits for. If a probe goes well, it gets its `error`, or without one a last try."""

    setup: Setup
    roads: list[bytes]
    error: Finding | None
    cause: str
    of_agent: bool = False


def note_failure(drive: Drive, fault: Fault, node: str) -> Doubt | None:
    """Count a failure. Without a doubt, the drive now has its finding or is simply tried again.

    A road's last try lies between two probes that went well, so an outage that ends just then is not taken
    for the road's fault.
    """
    run, record = drive.run, drive.run.record
    reason = fault.message.strip().partition("\n")[0].encode(errors="backslashreplace").decode()
    error = Finding("error", reason, node=node)
    drive.attempts += 1
    if fault.of_agent:
        record.agent_failures += 1
        if record.good_road is None and record.agent_failures >= _AGENT_LIMIT:
            halt(run, fault.message)
        elif record.good_road is None or record.agent_failures >= _AGENT_DOUBT:
            roads = [record.good_road] if record.good_road else plain_roads(run.setup)
            return Doubt(run.setup, roads, error, fault.message, of_agent=True)
        drive.finding = error
        return None
    drive.strikes += 1
    drive.failed_on += (node,)
    is_last = fault.final or drive.strikes >= MAX_ATTEMPTS
    if not is_last and drive.strikes < MAX_ATTEMPTS - 1:
        return None
    if record.good_road:
        return Doubt(run.setup, [record.good_road], error if is_last else None, fault.message)
    roads = plain_roads(run.setup)[:1]
    return Doubt(without_agent(run.setup), roads, error if is_last else None, fault.message)


def confirm(drive: Drive, doubt: Doubt) -> None:
    """A probe went well, so the failure was not the simulator's."""
    drive.finding, run = doubt.error, drive.run
    if doubt.error and run.setup.agent and not doubt.of_agent:
        # An agent that hangs, or takes its process down, looks like a failing simulator.
        run.record.agent_failures += drive.strikes
        if run.record.good_road is None and run.record.agent_failures >= _AGENT_LIMIT:
            halt(run, f"The simulator works without the agent, and not with it. {doubt.cause}")


def halt(run: ActiveRun, cause: str) -> None:
    """Stop all runs under this one's setup."""
    run.record.halted = (
        f"Setup '{run.attempt_id.key.setup}' was stopped: its agent fails on every road.\n{cause}"
    )


def plain_roads(setup: Setup) -> list[bytes]:
    """A straight road and a gentle bend to either side, for when no road is known to be good."""
    middle = setup.map_size / 2
    half = min(0.6 * middle, 50.0)
    lines = (
        [(middle - half, middle), (middle, middle + bend), (middle + half, middle)] for bend in (0, 4, -4)
    )
    return [pack_points(points) or b"" for points in lines]


def without_agent(setup: Setup) -> Setup:
    """The setup with the simulator's own driver at the wheel."""
    return setup.model_copy(update={"agent": None, "noise_m": 0.0, "delay_s": 0.0})
