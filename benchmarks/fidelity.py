"""The built-in simulator against drives recorded on BeamNG, on the runs that its fit never saw.

python -m benchmarks.fidelity [RECORDED] [--profile FILE] [--plots FOLDER]
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from farm.driving.analysis.calibration.figures import auc, measure, table, track_of
from farm.driving.analysis.calibration.reading import read_recordings
from farm.driving.analysis.calibration.recording import Recording, by_source
from farm.driving.analysis.calibration.split import split
from farm.driving.oracle.judge import judge
from farm.driving.simulators.builtin.profile import load_profile
from farm.driving.simulators.builtin.simulator import BuiltinSimulator

RECORDED = Path(__file__).resolve().parents[2] / "shared" / "data" / "recorded"

_REAL, _SIMULATED = "#222222", "#d55e00"
_QUANTILES = {"median error": 0.5, "90th percentile": 0.9, "worst": 1.0}


def main(arguments: Sequence[str] = ()) -> None:
    """Print the figures of every source."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", nargs="?", type=Path, default=RECORDED)
    parser.add_argument("--profile", type=Path)
    parser.add_argument("--plots", type=Path, help="the folder for the documentation's plots")
    options = parser.parse_args(arguments)
    if not options.recorded.exists():
        print(f"Fidelity is not measured: there are no recordings at {options.recorded}.")
        return
    profile = load_profile(options.profile)
    apart = split(read_recordings([str(options.recorded)])).apart
    sources, simulator = by_source(apart), BuiltinSimulator(profile)
    print(f"{profile.version}, on the tests kept apart:\n{table(measure(apart, profile))}")

    graphs = profile.notes.get("graph_of_source", {})
    if even := [test for test in apart if graphs.get(test.source) == "even"]:
        print(f"\nWith `graph: even`:\n{table(measure(even, replace(profile, graph='even')))}")
    print("\nAUC of the risk for any heading:")
    for source, tests in sources.items():
        failed = [test.failed for test in tests]
        if 0 < sum(failed) < len(failed):
            risks = [simulator.risk(test.road, test.setup, any_heading=True) for test in tests]
            print(f"{source}: {auc(risks, failed):.3f}")
    if options.plots:
        options.plots.mkdir(parents=True, exist_ok=True)
        _plot_drives(sources["frenetic21"], simulator).savefig(options.plots / "simulator-drives.png", dpi=80)
        _plot_max_oob(sources["rilast24"], simulator).savefig(options.plots / "simulator-max-oob.png", dpi=80)


def _plot_drives(tests: list[Recording], simulator: BuiltinSimulator) -> Figure:
    pairs = [(test, track_of(simulator.drive(test.road, test.setup))) for test in tests if test.track]
    pairs.sort(key=lambda pair: float(np.mean(pair[0].errors(pair[1])[0] ** 2)))
    figure = Figure(figsize=(11, 6.2), layout="constrained")
    axes = figure.subplots(3, len(_QUANTILES), sharex="col", sharey="row")
    for column, (title, quantile) in zip(axes.T, _QUANTILES.items(), strict=True):
        test, track = pairs[round(quantile * (len(pairs) - 1))]
        column[0].set_title(title)
        column[-1].set_xlabel("metres along the road")
        drives = (test, "BeamNG", _REAL), (replace(test, track=track), "built-in", _SIMULATED)
        for drive, label, colour in drives:
            for plot, values in zip(column, drive.along_road[1:], strict=True):
                plot.plot(drive.along_road[0], values, color=colour, label=label)
                plot.grid(color="#e5e5e5")
    for plot, label in zip(
        axes[:, 0], ("offset to the left (m)", "speed (m/s)", "steering (°)"), strict=True
    ):
        plot.set_ylabel(label)
    axes[1, 0].legend()
    return figure


def _plot_max_oob(tests: list[Recording], simulator: BuiltinSimulator) -> Figure:
    simulated = []
    for test in tests:
        uncut = test.setup.model_copy(update={"oob_tolerance": 1.0})
        simulated.append(judge(test.road, uncut, simulator.drive(test.road, test.setup)).max_oob)
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    plot = figure.subplots()
    plot.plot(np.array(simulated), np.array([test.max_oob for test in tests]), ".", ms=3, color=_SIMULATED)
    for line in (plot.axhline, plot.axvline):
        line(tests[0].setup.oob_tolerance, color=_REAL, linewidth=0.8, linestyle="--")
    plot.set(xlabel="max_oob, built-in", ylabel="max_oob, BeamNG", title="dashed: the tolerance")
    return figure


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
