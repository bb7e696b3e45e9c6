"""One test in full: its road on the map, and its trace against time."""

import textwrap
from collections.abc import Callable, Sequence

import numpy as np

from farm.core.errors import InputError
from farm.driving.measures.runs import StoredRun, matching
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.report.drives import EXIT, VERGE, Drive, Viewport, draw_drive, draw_scale_bar, read_drive
from farm.driving.setup import Setup
from farm.engine.report.figure import Dot, Figure, Line, Text, rectangle, shortened
from farm.engine.report.palette import GRID, INK, MUTED, PAPER, colours_for
from farm.engine.report.scales import Scale, draw_x_axis, draw_y_axis
from farm.engine.results.layout import safe_name

_WIDTH, _TOP, _MAP = 1060, 62, 520
_PLOTS_LEFT = _MAP + 90


def pick(
    runs: Sequence[StoredRun], tool: str | None, setup: str | None, repetition: int | None, index: int | None
) -> tuple[StoredRun, int]:
    """The run and row of the first test that fits what is given. Without an index, failures come first."""
    where = runs[0].folder.store if runs else "The folder"
    for field, wanted in (("tool", tool), ("setup", setup), ("repetition", repetition)):
        runs = matching(runs, field, wanted)
    rules: list[Callable[[StoredRun], np.ndarray]] = (
        [lambda run: run.column("index") == index]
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


def draw_test(run: StoredRun, position: int) -> Figure:
    """The test in a row of a run's tests."""
    drive, key = read_drive(run, position), run.key
    colour = colours_for(run.folder.campaign.tools)[key.tool]
    name = f"{safe_name(key.tool)}-{safe_name(key.setup)}-{key.repetition}-{drive.index}"
    title = (
        f"{shortened(key.tool, 40)}, setup {shortened(key.setup)}, run {key.repetition}, test {drive.index}"
    )
    figure = Figure(name, title, _WIDTH if drive.trace else _MAP + 32, _TOP + _MAP + 6)
    _draw_map(figure, drive, run.setup.map_size, colour)
    if drive.trace:
        _draw_trace(figure, drive.trace, run.setup, colour)
    outcome, reason = run.column("outcome")[position], run.column("reason")[position] or ""
    verdict = f"{outcome}: {reason.rstrip('.')}. {drive.describe_exit()}"
    verdict += " No trace is stored." if drive.trace is None and outcome in ("pass", "fail") else ""
    figure.add(
        Text(16, 20, title, size=15, bold=True),
        Text(
            16,
            42,
            textwrap.shorten(verdict, int(figure.width / 7)),
            size=13,
            colour=EXIT if outcome == "fail" else MUTED,
        ),
    )
    return figure


def _draw_map(figure: Figure, drive: Drive, map_size: int, colour: str) -> None:
    corners = np.array([(0, 0), (map_size, 0), (map_size, map_size), (0, map_size)], dtype=float)
    points = drive.points[(np.abs(drive.points) < 1e9).all(axis=1)][:1000]
    lines = [points, *([drive.road.spine] if drive.road else [])]
    # A road that was driven gets all the room; for one that wasn't, the map's border may be the reason.
    shown = np.concatenate(lines if drive.trace and drive.road else [corners, *lines])
    view = Viewport.around(shown, 12, 16, _TOP, _MAP)
    border = view(corners).clip((16, _TOP), (16 + _MAP, _TOP + _MAP))
    figure.add(rectangle(16, _TOP, 16 + _MAP, _TOP + _MAP, PAPER, GRID), Line(border, GRID, 1, VERGE))
    draw_drive(figure, view, drive, colour)
    figure.add(*(Dot(x, y, 1.8, INK, opacity=0.7) for x, y in view(points).tolist()))
    for x, y in view(points[:1]).tolist():
        below = points[:2, 1].argmax() == 1  # The label goes where the road doesn't.
        label = Text(x, y + (17 if below else -17), "start", "middle", 11, bold=True)
        figure.add(Dot(x, y, 4, PAPER, INK, 1.5), label)
    draw_scale_bar(figure, view, 26, _TOP + _MAP - 14, Scale.covering([view.span_m], 0, _MAP).step)


def _draw_trace(figure: Figure, trace: Trace, setup: Setup, colour: str) -> None:
    outside = None if trace.oob_percentage is None else 100 * trace.oob_percentage
    offered: list[tuple[str, Samples | None, float | None, str]] = [
        ("Out of lane (%)", outside, 100 * setup.oob_tolerance, "tolerance"),
        ("To lane edge (m)", trace.oob_distance, None, ""),
        ("Speed (km/h)", 3.6 * trace.speed_mps, setup.speed_limit_kmh, "limit"),
        ("Steering (°)", trace.steering, None, ""),
    ]
    plots = [
        (label, values, limit, word)
        for label, values, limit, word in offered
        if values is not None and np.isfinite(values).any()
    ]
    x = Scale.covering(trace.t, _PLOTS_LEFT, _WIDTH - 20, exact=True)
    bottom = _TOP + _MAP - 38
    draw_x_axis(figure, x, _TOP, bottom, "Time (s)")
    pitch = (bottom - _TOP + 22) / max(1, len(plots))
    for count, (label, values, limit, limit_name) in enumerate(plots):
        top = _TOP + pitch * count
        y = Scale.covering(np.append(values, limit or 0), top + pitch - 22, top)
        if count:
            figure.add(rectangle(x.start - 1, top - 21.5, x.end + 1, top - 0.5, PAPER))
        draw_y_axis(figure, y, x.start, x.end, label)
        if limit is not None:
            figure.add(
                Line([(x.start, y(limit)), (x.end, y(limit))], EXIT, 1, dash=(4, 3)),
                Text(x.start + 4, y(limit) + 9, limit_name, size=10, colour=EXIT),
            )
        figure.add(Line(np.c_[x(trace.t), y(values)], colour, 1.8))
