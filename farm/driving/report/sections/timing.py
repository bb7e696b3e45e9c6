"""Where the time went."""

import math
from statistics import fmean

import numpy as np

from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.sections.view import TOOL, View
from farm.engine.report import charts
from farm.engine.report.page import Item
from farm.engine.report.table import Column, Table, Value

_ACTIVITIES = ("Generating", "Simulating", "Waiting for a simulator")


def timing(view: View) -> list[Item]:
    """Seconds on the clock by activity, and how soon the first OBE came."""
    scored = {tool: runs for tool, runs in view.standings.scored.items() if runs}
    if not scored:
        return []
    clock = {
        tool: [
            view.standings.mean(tool, "generation_s"),
            _mean_s(runs, "simulation_s"),
            _mean_s(runs, "queue_wait_s"),
        ]
        for tool, runs in scored.items()
    }
    drawn = {tool: clock[tool] for tool in view.drawn_tools if tool in clock}
    bars = charts.stacked_bars(
        view.name("clock"),
        view.title("Time on the clock"),
        drawn,
        view.colours,
        _ACTIVITIES,
        "Seconds per run",
    )
    bars.caption = "Summed over tests: those of a batch wait and are driven at the same time."
    first = charts.box_plot(
        view.name("box-first_obe"),
        view.title("Time to first OBE"),
        view.standings.scores("first_obe_s", drawn),
        view.colours,
        "Seconds charged",
    )
    first.caption = "Only runs that found an OBE; the table says how many did."
    return [bars, *[first] * (not view.has_traffic), _table(view, clock)]


def _table(view: View, clock: dict[str, list[float]]) -> Table:
    standings = view.standings
    columns = [TOOL, *(Column(f"{activity} (s)", digits=2) for activity in _ACTIVITIES)]
    columns += [
        Column("Generating per test (ms)"),
        Column("Driven (simulated s)", digits=0),
        Column("Retries"),
    ]
    columns += [Column("Runs with an OBE", "text"), *map(view.column, ("first_obe_tests", "first_obe_s"))]
    rows: list[list[Value]] = []
    for tool, seconds in clock.items():
        runs = standings.scored[tool]
        rows.append(
            [
                tool,
                *seconds,
                1000 * seconds[0] / (standings.mean(tool, "tests") or math.nan),
                _mean_s(runs, "duration_s"),
                fmean(np.nansum(np.maximum(run.column("attempts") - 1, 0)) for run in runs),
                f"{sum(bool(run.obes) for run in runs)} of {len(runs)}",
                *(standings.mean(tool, key) for key in ("first_obe_tests", "first_obe_s")),
            ]
        )
    return Table(view.name("time"), view.title("Time per run"), columns, rows)


def _mean_s(runs: list[StoredRun], column: str) -> float:
    return fmean(run.seconds(column) for run in runs)
