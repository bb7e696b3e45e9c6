"""Shortens the wait for Numba after an install, by compiling the kernels side by side."""

import multiprocessing

import numpy as np

from farm.driving.oracle.judge import judge
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.road import Road, has_repeat
from farm.driving.scenario.roads.sparseness import sparseness
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.course import Course
from farm.driving.simulators.builtin.graph import coarsen
from farm.driving.simulators.builtin.profile import load_profile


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
        lambda: validate([(10, 10), (60, 20), (100, 60)]),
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
