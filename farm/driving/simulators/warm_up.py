"""Numba compiles on first use, which takes about 17 CPU s after an install and is cached from then on."""

import multiprocessing

import numpy as np

from farm.driving.measures.sparseness import sparseness
from farm.driving.oracle.judge import judge
from farm.driving.oracle.trace import Trace
from farm.driving.roads.road import Road, has_repeat
from farm.driving.roads.validity import validate
from farm.driving.setup import Setup
from farm.driving.simulators.builtin.course import Course
from farm.driving.simulators.builtin.graph import coarsen
from farm.driving.simulators.builtin.profile import load_profile
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.runner import SimulatorRunner

_BEND = [(10, 10), (60, 20), (100, 60), (110, 110)]


def warm_up() -> None:
    """Validate, drive and judge one road, so that no deadline or budget pays for compiling or loading."""
    road = validate(_BEND).road
    assert road is not None
    # With no tolerance the test fails, which reaches the code for OBEs too.
    SimulatorRunner(BuiltinSpec()).test(road, Setup(oob_tolerance=0))


def compile_in_forks() -> None:
    """Fill an empty cache on several cores at once. Only for a process that has one thread."""
    has_repeat(np.arange(2.0))
    if not has_repeat.stats.cache_misses:
        return
    # Laid by hand, so that no part has to compile the spline first.
    along, zeros = np.arange(50.0), np.zeros(50)
    spine, left, right, centre = (np.column_stack([along, zeros + y]) for y in (0, 4, -4, -2))
    road = Road(spine, spine, 4.0, left, right, centre, along[-1])
    parts = [
        lambda: validate(_BEND),
        lambda: coarsen(spine, road.lane_width_m),
        lambda: Course(road, Setup(), spine).drive(load_profile().parameters),
        lambda: (
            judge(road, Setup(), Trace(along, along, zeros - 2, zeros, zeros)),
            sparseness([spine, left]),
        ),
    ]
    forks = [multiprocessing.get_context("fork").Process(target=part) for part in parts]
    for fork in forks:
        fork.start()
    for fork in forks:
        fork.join()
