"""Shrinking as a generator, so that it has the pool, and replay carries it on after a stop."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from farm.driving.failures.minimize.milder import ScenarioShrinker
from farm.driving.failures.minimize.shrinker import Seen, Shrinker, Symptom
from farm.driving.formats.spaces import space_of
from farm.driving.generators.run import Result, Run
from farm.driving.oracle.episode import describe_obe
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.script import Scenario

ANSWERS_FILE = "shrunk.json"


def search(run: Run, failures_file: Path, confirmations: int, most: int, family: dict[str, Any]) -> None:
    """Shrink a file's failures, and leave each one's `drives` and least failing `test` in `run.dir`.

    `family` has the `scenario` and `parameters` of the setup that found them.
    """
    space = space_of(run.setup.replacing(**family))
    shrinkers = [
        ScenarioShrinker(Scenario.model_validate(test), symptom, run.setup, space, confirmations, most)
        if isinstance(test, dict)
        else Shrinker(np.array(test), symptom and Symptom(*symptom), run.setup, confirmations, most)
        for test, symptom in json.loads(failures_file.read_bytes())
    ]
    tests = shrink_all(run, shrinkers)
    answers = [{"drives": shrinker.drives, "test": tests.get(shrinker)} for shrinker in shrinkers]
    (run.dir / ANSWERS_FILE).write_text(json.dumps(answers), encoding="utf-8")


def shrink_all(run: Run, shrinkers: Sequence[Any]) -> dict[Any, int]:
    """Drive a road of each shrinker at a time. Gives the index of the test that confirmed each one's best."""
    steps = {shrinker: shrinker.steps() for shrinker in shrinkers}
    waiting = {shrinker: road for shrinker in shrinkers if (road := next(steps[shrinker], None)) is not None}
    tests, index = {}, 0
    while waiting:
        batch, waiting = waiting, {}
        for (shrinker, road), result in zip(batch.items(), run.execute_many(batch.values()), strict=True):
            index += 1
            best, confirmed = shrinker.best, shrinker.confirmed
            try:
                seen = result if isinstance(road, Scenario) else seen_in(road, result, run.setup.lane_width_m)
                waiting[shrinker] = steps[shrinker].send(seen)
            except StopIteration:
                del steps[shrinker]
            if shrinker.best is not best or shrinker.confirmed != confirmed:
                tests[shrinker] = index
    return tests


def seen_in(points: Points, result: Result, lane_width_m: float) -> Seen:
    """How a drive failed, if it did."""
    if result.outcome != "fail" or (trace := result.trace) is None:
        return Seen(None, result.trace)
    left_lane = result.failure == "lane_departure"
    side = describe_obe(Road.from_points(points, lane_width_m), trace).side if left_lane else None
    return Seen(Symptom(side, float(trace.x[-1]), float(trace.y[-1])), trace)
