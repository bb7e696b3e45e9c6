"""One test in full: its road on the map, and its trace against time."""

import textwrap
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Sheet
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun, matching, read_runs
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.report.drives import EXIT, VERGE, draw_drive, draw_scale_bar, look_at
from farm.driving.report.playback.gif import to_gif
from farm.driving.report.playback.player import player_page
from farm.driving.report.playback.scene import file_stem, rivals_on, scene_of, title_of
from farm.driving.report.stored_drive import Drive, colour_of, is_comparison, read_drive
from farm.driving.scenario.setup import Setup
from farm.engine.report.charts import number_axis
from farm.engine.report.figure import Figure, add_axes, figure_file
from farm.engine.report.page import to_html
from farm.engine.report.palette import GRID, INK, MUTED, PAPER

PLAYBACK_FORMATS = ("html", "gif")

_WIDTH, _TOP, _MAP = 1060, 62, 520
_PLOTS_LEFT = _MAP + 90


def pick(
    runs: Sequence[StoredRun], tool: str | None, setup: str | None, repetition: int | None, index: int | None
) -> tuple[StoredRun, int]:
    """The run and row of the first test that fits what is given. Failures come first."""
    where = runs[0].folder.store if runs else "The folder"
    for field, wanted in (("tool", tool), ("setup", setup), ("repetition", repetition)):
        runs = matching(runs, field, wanted)
    rules: list[Callable[[StoredRun], np.ndarray]] = (
        [
            lambda run: (run.column("index") == index) & (run.column("outcome") == "fail"),
            lambda run: run.column("index") == index,
        ]
        if index is not None
        else [lambda run: run.column("outcome") == "fail", lambda run: run.column("index") > 0]
    )
    for rule in rules:
        for run in runs:
            if len(rows := np.flatnonzero(rule(run))):
                return run, int(rows[0])
    most = max((len(run.test_rows) for run in runs), default=0)
    if most:
        raise InputError(f"{where}: there is no test {index}; the chosen runs have tests 1 to {most}.")
    raise InputError(f"{where}: the chosen runs have no tests yet.")


def file_of_test(run: StoredRun, position: int, ending: str) -> bytes:
    """The test in a row of a run's tests, as a figure or, with one of `PLAYBACK_FORMATS`, in motion."""
    if ending not in PLAYBACK_FORMATS:
        return figure_file(draw_test(run, position), run.simulator, ending)
    scene, colour = scene_of(run, position, _rivals(run)), colour_of(run)
    if scene is None:
        raise InputError(
            f"{run.folder.store}: test {run.column('index')[position]} of run {run.key} has no trace to play "
            f"(its outcome is {run.column('outcome')[position]}, and keep_traces is "
            f"{run.folder.campaign.keep_traces}). An .svg file shows its road."
        )
    return to_gif(scene, colour) if ending == "gif" else to_html(player_page(scene, colour))


def draw_test(run: StoredRun, position: int) -> Figure:
    """The test in a row of a run's tests."""
    drive, colour = read_drive(run, position), colour_of(run)
    name, title = file_stem(run, drive.index), title_of(run, drive.index)
    rivals = rivals_on(_rivals(run), drive.road, drive.index, np.zeros(1)) if drive.road else []
    outcome, verdict = drive.row["outcome"], drive.verdict
    verdict += " No trace is stored." if drive.trace is None and outcome in ("pass", "fail") else ""
    width = _WIDTH if drive.trace else _MAP + 32

    def draw(sheet: Sheet) -> None:
        sheet.text(16 / width, 0.958, title, size=15, weight="bold")
        summary = textwrap.shorten(verdict, width // 7)
        sheet.text(16 / width, 0.92, summary, size=13, color=EXIT if outcome == "fail" else MUTED)
        _draw_map(axes := add_axes(sheet, 16, _TOP, _MAP, _MAP), drive, run.setup.map_size, colour)
        if lines := [axes.plot(*rival.path.T, color=rival.colour, lw=1.6, ls="--")[0] for rival in rivals]:
            axes.legend(lines, [rival.label for rival in rivals], loc="upper right")
        if drive.trace:
            _draw_trace(sheet, drive.trace, drive.setup, drive.encounter(), colour)

    return Figure(name, title, width, _TOP + _MAP + 6, draw)


def _rivals(run: StoredRun) -> list[StoredRun]:
    """In a comparison, the other agents' runs."""
    runs = read_runs(run.folder) if is_comparison(run) else []
    return [other for other in runs if other.key != run.key and other.key.repetition == run.key.repetition]


def _draw_map(axes: Axes, drive: Drive, map_size: int, colour: str) -> None:
    corners = np.array([(0, 0), (map_size, map_size)], dtype=float)
    points = drive.points[(np.abs(drive.points) < 1e9).all(axis=1)][:1000]
    lines = [points, *([drive.road.spine] if drive.road else [])]
    # A road that was driven gets all the room; for one that wasn't, the map's border may be the reason.
    look_at(axes, np.concatenate(lines if drive.trace and drive.road else [corners, *lines]), margin_m=12)
    axes.set_axis_off()
    if drive.road and drive.road.scenario:
        look_at(axes, drive.road.spine if drive.exit is None else drive.exit[None], margin_m=40)
    else:
        axes.add_artist(Rectangle((0, 0), map_size, map_size, fc=VERGE, ec=GRID))
    axes.add_artist(Rectangle((0, 0), 1, 1, fill=False, ec=GRID, transform=axes.transAxes))
    draw_drive(axes, drive, colour)
    axes.plot(*points.T, "o", color=INK, ms=2.6, alpha=0.7)
    for x, y in points[:1]:
        offset = (0, -17 if points[:2, 1].argmax() == 1 else 17)  # The label goes where the road doesn't.
        axes.plot(x, y, "o", ms=8, mfc=PAPER, mec=INK, mew=1.5)
        axes.annotate("start", (x, y), offset, textcoords="offset points", ha="center", va="center")
    step_m = np.diff(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, axes.viewLim.width))[0]
    draw_scale_bar(axes, 0.02, 0.03, step_m)


def _draw_trace(
    sheet: Sheet, trace: Trace, setup: Setup, met: list[tuple[str, str, Samples]], colour: str
) -> None:
    outside = None if trace.oob_percentage is None else 100 * trace.oob_percentage
    offered: list[tuple[str, Samples | None, float | None, str]] = [
        ("Out of lane (%)", outside, 100 * setup.oob_tolerance, "tolerance"),
        ("To lane edge (m)", trace.oob_distance, None, ""),
        ("Speed (km/h)", 3.6 * trace.speed_mps, setup.speed_limit_kmh, "limit"),
        ("Steering (°)", trace.steering, None, ""),
    ]
    if met:
        around = [(f"{label} ({unit})", values, None, "") for label, unit, values in met]
        offered = [offered[2], *around, offered[1]]
    plots = [
        (label, values, limit, word)
        for label, values, limit, word in offered
        if values is not None and np.isfinite(values).any()
    ]
    pitch = (_MAP - 16) / max(1, len(plots))
    for count, (label, values, limit, limit_name) in enumerate(plots):
        axes = add_axes(
            sheet, _PLOTS_LEFT, _TOP + pitch * count, _WIDTH - _PLOTS_LEFT - 20, pitch - 22, ylabel=label
        )
        number_axis(axes.xaxis, trace.t, exact=True)
        number_axis(axes.yaxis, np.append(values, limit or 0))
        if count == len(plots) - 1:
            axes.set_xlabel("Time (s)")
        else:
            axes.tick_params(labelbottom=False)
        if limit is not None:
            axes.axhline(limit, color=EXIT, lw=1, ls="dashed")
            axes.annotate(limit_name, (0, limit), (4, -12), textcoords="offset points", size=10, color=EXIT)
        axes.plot(trace.t, values, color=colour, lw=1.8)
