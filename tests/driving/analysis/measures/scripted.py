"""Results folders whose drives are scripted, then judged and stored by the real parts."""

import numpy as np

from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle import records
from farm.driving.oracle.judge import judge
from farm.driving.oracle.trace import Trace
from farm.driving.results.writer import ResultsWriter
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord


def winding(seed):
    """The points of a road of 150 m."""
    bends = np.random.default_rng(seed).uniform(-0.45, 0.45, 15)
    points = 100 + 20j + np.append(0, (10j * np.exp(1j * bends.cumsum())).cumsum())
    return np.c_[points.real, points.imag]


def drive(road, leaves_at_m=None, side="left"):
    """Along the lane's centre at 10 m/s, veering off from a given distance on."""
    along = np.arange(len(road.spine))
    aside = 0 * along if leaves_at_m is None else 0.3 * np.maximum(0, along - leaves_at_m)
    leftwards = (road.left_edge - road.spine) / road.lane_width_m * (1 if side == "left" else -1)
    x, y = (road.lane_centre + aside[:, None] * leftwards)[3:].T
    heading = np.unwrap(np.arctan2(np.gradient(y), np.gradient(x)))
    return Trace(along[3:] / 10, x, y, heading, np.full(len(x), 10.0), steering=2000 * np.gradient(heading))


def finding(points, leaves_at_m=None, side="left", node="one"):
    road = Road.from_points(points)
    found = judge(road, Setup(), drive(road, leaves_at_m, side))
    return found._replace(simulation_s=0.01, node=node, simulator_version="1.0")


def failing(seed, side="left", node="one"):
    return winding(seed), finding(winding(seed), 70, side, node)


def passing(seed=0, node="one"):
    return winding(seed), finding(winding(seed), node=node)


def invalid(points=((1, 1), (2, 2))):
    return np.array(points, dtype=float), records.Finding("invalid", "The road is not long enough.")


def write_folder(location, tests, endings=None, simulator=None, only=None, **setup):
    """`tests` maps a tool to its runs, each a list of (points, finding).

    `endings` maps (tool, repetition) to a status or RunRecord other than done; None leaves it unfinished.
    `only` has the repetitions of a shard.
    """
    setup = {"budget": "100 tests", "repetitions": max(map(len, tests.values()))} | setup
    campaign = Campaign(name="scripted", tools=dict.fromkeys(tests, "random"), setups={"main": setup})
    keys = [key for key in campaign.runs() if only is None or key.repetition in only]
    manifest = new_manifest(campaign, keys, dict.fromkeys(tests, "digest"), simulator)
    with ResultsWriter(location, manifest) as writer:
        for key in keys:
            for number, (points, found) in enumerate(tests[key.tool][key.repetition - 1], 1):
                writer.add(key, records.TestRecord(number, points.tobytes(), found, 40.0, attempts=1))
            ending = (endings or {}).get((key.tool, key.repetition), "done")
            if isinstance(ending, str):
                ending = RunRecord(ending, None if ending == "done" else "ValueError: <b>oops</b>", 1.0)
            if ending:
                writer.end_run(key, ending)
    return location
