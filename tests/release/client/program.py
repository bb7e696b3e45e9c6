"""A user's program, with a generator, an agent and a simulator, written against the release's Python API."""

from pathlib import Path

import farm

HERE = Path(__file__)


def search(run: farm.Run, turn):
    road = farm.fit_into_map(farm.road_from_curvatures([0, turn, turn], 20), map_size=run.setup.map_size)
    assert run.validate(road) and not run.validate([(1, 1)])
    first, second = run.execute_many([road, [(1, 1)]])
    seen = [run.seed, run.rng.integers(1000), run.remaining, first.outcome, second.outcome, second.reason]
    (run.dir / "seen.txt").write_text(" ".join(map(str, seen)))
    try:
        while True:
            run.execute(road)
    except farm.BudgetExhausted:
        return


class Straight:
    def act(self, state: farm.CarState):
        return farm.Controls(steering=0.0, throttle=0.4, brake=0.0)


class Wrapped(farm.BuiltinSimulator):
    def drive(self, road, setup):
        return super().drive(road, setup)


def without_a_farm():
    entries = farm.read_roads(HERE.with_name("roads.json"))
    road, setup = farm.Road.from_points(entries[1].points), farm.Setup(speed_limit_kmh=90, aggression=1.2)
    trace = farm.BuiltinSimulator().drive(road, setup)
    try:
        farm.bezier_road([])
    except farm.InputError as error:
        refused = isinstance(error, farm.FarmError)
    return {
        "ids": [entry.id for entry in entries],
        "refused": refused,
        "length_m": round(road.length_m, 3),
        "end": [round(float(column[-1]), 3) for column in (trace.t, trace.x, trace.y)],
        "bezier": farm.bezier_road([(0, 0), (30, 40), (90, 0)], count=4).round(3).tolist(),
        "spline": farm.catmull_rom_road([(0, 0), (30, 40), (90, 0), (99, 9)])[3].round(3).tolist(),
    }


def on_a_farm(out):
    campaign = {
        "simulator": {"kind": f"{HERE}:Wrapped", "instances": 1},
        "tools": {"mine": {"generator": f"{HERE}:search", "grid": {"turn": [0.02]}}},
        "setups": {"own": {"budget": "3 tests", "agent": f"{HERE}:Straight"}, "usual": {"budget": "3 tests"}},
    }
    results = farm.run(campaign, out, quiet=True)
    return {
        "outcomes": results.tests.sort_values(["setup", "index"]).outcome.tolist(),
        "statuses": results.runs.status.tolist(),
        "obes": len(results.obes),
        "totals": results.summary[["tool", "setup", "tests", "invalid", "obes"]].to_numpy().tolist(),
        "seen": sorted(file.read_text() for file in Path(results.location).glob("files/*/seen.txt")),
    }
