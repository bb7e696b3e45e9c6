"""Shrinking as a generator, so that it has the pool, and replay carries it on after a stop."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from farm.driving.failures.minimize.shrinker import Seen, Shrinker, Symptom
from farm.driving.generators.run import Result, Run
from farm.driving.oracle.episode import describe_obe
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road

ANSWERS_FILE = "shrunk.json"


def search(run: Run, failures_file: Path, confirmations: int, most: int) -> None:
    """Shrink a file's failures, and leave each one's `drives` and least failing `test` in `run.dir`."""
    shrinkers = [
        Shrinker(np.array(road), symptom and Symptom(*symptom), run.setup, confirmations, most)
        for road, symptom in json.loads(failures_file.read_bytes())
    ]
    tests = shrink_all(run, shrinkers)
    answers = [{"drives": shrinker.drives, "test": tests.get(shrinker)} for shrinker in shrinkers]
    (run.dir / ANSWERS_FILE).write_text(json.dumps(answers), encoding="utf-8")


def shrink_all(run: Run, shrinkers: Sequence[Shrinker]) -> dict[Shrinker, int]:
    """Drive a road of each shrinker at a time. Gives the index of the test that confirmed each one's best."""
    steps = {shrinker: shrinker.steps() for shrinker in shrinkers}
    waiting = {shrinker: road for shrinker in shrinkers if (road := next(steps[shrinker], None)) is not None}
    tests, index = {}, 0
    while waiting:
        batch, waiting = waiting, {}
        for (shrinker, road), result in zip(batch.items(), run.execute_many(batch.values()), strict=True):
            index += 1
            before = shrinker.best, shrinker.confirmed
            try:
                waiting[shrinker] = steps[shrinker].send(seen_in(road, result, run.setup.lane_width_m))
            except StopIteration:
                del steps[shrinker]
            if (shrinker.best, shrinker.confirmed) != before:
                tests[shrinker] = index
    return tests


def seen_in(points: Points, result: Result, lane_width_m: float) -> Seen:
    """How a drive failed, if it did."""
    if result.outcome != "fail" or (trace := result.trace) is None:
        return Seen(None, result.trace)
    left_lane = result.failure == "lane_departure"
    side = describe_obe(Road.from_points(points, lane_width_m), trace).side if left_lane else None
    return Seen(Symptom(side, float(trace.x[-1]), float(trace.y[-1])), trace)
