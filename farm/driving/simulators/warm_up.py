"""Numba compiles on first use, which takes about 17 CPU s after an install and is cached from then on."""

from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner


def warm_up() -> None:
    """Validate, drive and judge one road, so that no deadline or budget pays for compiling or loading."""
    road = validate([(10, 10), (60, 20), (100, 60), (110, 110)]).road
    assert road is not None
    # With no tolerance the test fails, which reaches the code for OBEs too.
    SimulatorRunner(BuiltinSpec()).test(road, Setup(oob_tolerance=0))
