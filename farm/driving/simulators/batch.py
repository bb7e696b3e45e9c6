"""Drives a batch of roads, and turns a simulator's exception into a fault for the scheduler."""

import traceback
from collections.abc import Iterable
from contextlib import ExitStack, redirect_stderr, redirect_stdout

from farm.core.errors import FarmError, InputError
from farm.driving.agents.naming import BUILT_IN
from farm.driving.agents.printed import Output, take_printed
from farm.driving.oracle.records import Finding
from farm.driving.scenario.packing import unpack_test
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.runner import SimulatorRunner
from farm.engine.recovery.faults import Fault


def drive_all(
    runner: SimulatorRunner, roads: Iterable[tuple[bytes, Setup]]
) -> tuple[list[Finding], Fault | None]:
    """Test packed roads in order, up to the first fault."""
    findings = []
    for packed, setup in roads:
        try:
            with ExitStack() as catching:
                if setup.agent not in (None, *BUILT_IN):
                    catching.enter_context(redirect_stdout(Output()))
                    catching.enter_context(redirect_stderr(Output()))
                finding = runner.test(*runner.prepare(unpack_test(packed), setup))
            findings.append(finding._replace(printed=printed) if (printed := _printed()) else finding)
        except (Exception, SystemExit) as error:
            is_agents, printed = setup.agent and isinstance(error, InputError), _printed()
            return findings, _agent_fault(error, printed) if is_agents else fault_of(error)
    return findings, None


def fault_of(error: BaseException) -> Fault:
    """An exception as a fault. Its first line says what happened; one not the farm's adds its traceback."""
    if isinstance(error, FarmError):
        return Fault(str(error), final=isinstance(error, InputError))
    return Fault(
        f"The simulator raised {type(error).__name__}: {error}\n{''.join(traceback.format_exception(error))}"
    )


def _printed() -> tuple[str, ...]:
    return tuple(filter(str.strip, take_printed().splitlines()))


def _agent_fault(error: BaseException, printed: tuple[str, ...]) -> Fault:
    cause = "".join(traceback.format_exception(error.__cause__)) if error.__cause__ else ""
    return Fault("\n".join([str(error), *printed[-10:], cause]).strip(), final=True, of_agent=True)
