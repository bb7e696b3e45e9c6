"""Makes the pool of starting roads that the `deeper` generator ships with.

Deeper's authors shipped 165 roads on which earlier searches had brought the car's centre out of its lane.
This script finds as many on the built-in simulator, by hill climbing on roads of the same shape. It prints
the pool, cost included; to renew it, send the output to generators/farm_generators/deeper_pool.json.
"""

import json
import math

import numpy as np

import farm
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm_generators.deeper import nodes_from_turns, to_points

POOL_SIZE = 165
MAX_TURN_DEG = 40
TURNS = 7
CLIMB_STEPS = 60
SETUP = farm.Setup.model_validate({"speed_limit_kmh": None, "oob_tolerance": 0.95, "budget": "100000 tests"})


def climb(run: farm.Run) -> tuple[list[int], float]:
    """From a random road, redraw one turn at a time until the margin is negative or the steps run out."""
    best, best_margin_m = run.rng.integers(-MAX_TURN_DEG, MAX_TURN_DEG + 1, TURNS), math.inf
    for _ in range(CLIMB_STEPS):
        turns = best.copy()
        turns[run.rng.integers(TURNS)] = run.rng.integers(-MAX_TURN_DEG, MAX_TURN_DEG + 1)
        road = to_points(nodes_from_turns(turns.tolist()))
        margin_m = run.execute(road).min_oob_distance if run.validate(road).valid else None
        if margin_m is not None and margin_m < best_margin_m:
            best, best_margin_m = turns, margin_m
        if best_margin_m < 0:
            break
    return best.tolist(), best_margin_m


def main() -> None:
    pool: dict[tuple[int, ...], float] = {}

    def fill(run: farm.Run) -> None:
        while len(pool) < POOL_SIZE:
            turns, margin_m = climb(run)
            if margin_m < 0:
                pool[tuple(turns)] = margin_m

    tests = rehearse(fill, SETUP, seed=2021)
    if len(pool) < POOL_SIZE:
        raise SystemExit(f"{len(tests)} tests found only {len(pool)} roads with a negative margin.")
    margins_m = list(pool.values())
    summary = {
        "made_by": "python -m benchmarks.deeper_pool",
        "simulator": tests[0].finding.simulator_version,
        "uncharged_tests": len(tests),
        "uncharged_hours": round(
            sum(SETUP.test_charge_s + test.finding.duration_s for test in tests) / 3600, 1
        ),
        "median_margin_m": round(float(np.median(margins_m)), 2),
        "lowest_margin_m": round(min(margins_m), 2),
    }
    rows = ",\n".join(json.dumps(turns) for turns in pool)
    print(f'{json.dumps(summary)[:-1]}, "turns_deg": [\n{rows}\n]}}')


if __name__ == "__main__":
    main()
