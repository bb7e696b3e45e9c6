"""The farm's prioritiser on tests recorded on BeamNG: the AUC of its order on runs kept apart, and its speed.

python -m benchmarks.regression [RECORDED] [--server HOST:PORT]...
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from farm.driving.analysis.calibration.reading import read_recordings
from farm.driving.analysis.calibration.split import split
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.spline import chord_positions
from farm.regression.case import Case, RegressionTool
from farm.regression.evaluation.metrics import order_metrics
from farm.regression.evaluation.splits import SplitPlan
from farm.regression.sources import read_labelled
from farm.regression.tools.baselines import SharpestFirst
from farm.regression.tools.farm_tool import FarmTool
from farm.regression.wire.client import RemoteTool
from farm.regression.wire.server import start_server

RECORDED = Path(__file__).resolve().parents[2] / "shared" / "data" / "recorded"

SMALL_SOURCES = {
    "monash22, tolerance 0.3": ("source=monash22", "oob_tolerance=0.3"),
    "monash22, tolerance 0.45": ("source=monash22", "oob_tolerance=0.45"),
    "scissor22": ("source=scissor22",),
}
TOOLS: dict[str, Callable[[], RegressionTool]] = {
    "farm": FarmTool,
    "sharpest": SharpestFirst,
    "as placed": lambda: FarmTool(as_placed=True),
}
SENSODAT_POINTS = 197

Change = Callable[[Points, np.random.Generator], Points]


def turned_and_moved(points: Points, rng: np.random.Generator) -> Points:
    """By any angle, and up to a kilometre."""
    angle = rng.uniform(0, 2 * np.pi)
    cos, sin = np.cos(angle), np.sin(angle)
    return points @ np.array([[cos, sin], [-sin, cos]]) + rng.uniform(-1000, 1000, 2)


def resampled(points: Points, count: int) -> Points:
    """Other points on the same curve."""
    along = chord_positions(points)
    return CubicSpline(along, points)(np.linspace(0, along[-1], count))


def _on_chords(points: Points, _: np.random.Generator) -> Points:
    along = chord_positions(points)
    places = np.linspace(0, along[-1], SENSODAT_POINTS)
    return np.column_stack([np.interp(places, along, values) for values in points.T])


CHANGES: dict[str, Change] = {
    "turned and moved": turned_and_moved,
    "resampled to 197 points": lambda points, _: resampled(points, SENSODAT_POINTS),
    "resampled to 25 to 400 points": lambda points, rng: resampled(points, int(rng.integers(25, 401))),
    "resampled along its chords": _on_chords,
}


def changed(cases: Sequence[Case], change: Change) -> list[Case]:
    """The tests with their roads changed, and their labels as they were."""
    rng = np.random.default_rng(0)
    return [case._replace(points=change(case.points, rng)) for case in cases]


def read_source(recorded: Path, *where: str) -> list[Case]:
    """Ids, points, outcomes and runs; the setup is for the tool to find out."""
    cases = read_labelled([str(recorded / "tests.parquet")], where)
    return [case._replace(setup=None, duration_s=None) for case in cases]


def rilast_parts(recorded: Path) -> tuple[list[Case], list[Case]]:
    """The runs to learn from, and those that the simulator's fit never saw, both shuffled."""
    apart = {test.group for test in split(read_recordings([str(recorded)])).apart}
    cases = read_source(recorded, "source=rilast24")
    cases = [cases[index] for index in np.random.default_rng(0).permutation(len(cases))]
    return [case for case in cases if case.group not in apart], [
        case for case in cases if case.group in apart
    ]


def trained(tool: RegressionTool, labelled: Sequence[Case]) -> RegressionTool:
    """The tool, after it has learnt."""
    tool.initialize(labelled)
    return tool


def _single_precision(points: Points) -> Points:
    return points.astype(np.float32).astype(np.float64)


def auc(tool: RegressionTool, suite: Sequence[Case]) -> float:
    """Of the tool's order, given points in single precision as on the wire."""
    by_id = {case.id: case for case in suite}
    order = tool.prioritize([Case(case.id, _single_precision(case.points)) for case in suite])
    value = order_metrics([by_id[test_id] for test_id in order])["auc"]
    return np.nan if value is None else value


def split_aucs(
    new_tool: Callable[[], RegressionTool], cases: Sequence[Case], repetitions: int
) -> list[float]:
    """On the splits of `farm evaluate --train-share 0.7 --seed 1`."""
    cases = [case._replace(points=_single_precision(case.points)) for case in cases]
    plan = SplitPlan(seed=1, train_share=0.7).settled_for(cases)
    splits = (plan.draw(cases, repetition) for repetition in range(1, repetitions + 1))
    return [
        auc(trained(new_tool(), [cases[row] for row in train]), [cases[row] for row in suite])
        for _, train, suite in splits
    ]


def main(arguments: Sequence[str] = ()) -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", nargs="?", type=Path, default=RECORDED)
    parser.add_argument("--server", action="append", default=[], help="another prioritiser to time")
    parser.add_argument("--speed-only", action="store_true")
    options = parser.parse_args(arguments)
    if not options.recorded.exists():
        print(f"The prioritiser is not measured: there are no recordings at {options.recorded}.")
        return
    train, suite = rilast_parts(options.recorded)
    if not options.speed_only:
        _print_aucs(options.recorded, train, suite)
    _print_speed(train[:500], suite[:200], options.server)


def _print_aucs(recorded: Path, train: list[Case], suite: list[Case]) -> None:
    def row(title: str, aucs: Sequence[Sequence[float]]) -> None:
        spread = f"  farm: {np.nanmin(aucs[0]):.3f} to {np.nanmax(aucs[0]):.3f}" if len(aucs[0]) > 1 else ""
        print(f"{title:44}" + "".join(f"{np.nanmean(values):11.3f}" for values in aucs) + spread, flush=True)

    print(f"{'AUC':44}" + "".join(f"{name:>11}" for name in TOOLS))
    tools = [trained(new_tool(), train) for new_tool in TOOLS.values()]
    row(f"rilast24, {len(train):,} labels, {len(suite):,} offered", [[auc(tool, suite)] for tool in tools])
    for title, change in CHANGES.items():
        row(f"  {title}", [[auc(tool, changed(suite, change))] for tool in tools])
    draws = [train[start : start + 100] for start in range(0, 1000, 100)]
    row(
        "rilast24, 100 labels",
        [[auc(trained(new(), draw), suite) for draw in draws] for new in TOOLS.values()],
    )
    row("rilast24, no labels", [[auc(new_tool(), suite)] for new_tool in TOOLS.values()])
    for title, where in SMALL_SOURCES.items():
        cases = read_source(recorded, *where)
        row(title, [split_aucs(new_tool, cases, 20) for new_tool in (FarmTool, SharpestFirst)])


def _print_speed(train: list[Case], suite: list[Case], addresses: list[str]) -> None:
    server, own_address = start_server("SDC Farm", FarmTool, port=0)
    dense = changed(suite, CHANGES["resampled to 197 points"])
    print(f"\nOrdering {len(suite)} roads of {SENSODAT_POINTS} points over gRPC, the best of 5 calls:")
    seconds = []
    for address in [own_address, *addresses]:
        with closing(RemoteTool(address, timeout_s=300)) as tool:
            tool.initialize(train)
            seconds.append(min(_seconds(tool, dense) for _ in range(5)))
            print(f"{tool.name():16}{seconds[-1]:7.2f} s, {seconds[-1] / seconds[0]:.1f} times the farm's")
    server.stop(grace=None)


def _seconds(tool: RegressionTool, suite: list[Case]) -> float:
    start = time.perf_counter()
    tool.prioritize(suite)
    return time.perf_counter() - start


if __name__ == "__main__":
    main(sys.argv[1:])
