"""The tools' runs side by side: distributions, progress over the budget, and significance."""

from collections.abc import Callable

import numpy as np

from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.sections.view import View
from farm.engine.report import charts
from farm.engine.report.page import Item
from farm.engine.report.significance import significance_items
from farm.engine.results.layout import safe_name
from farm.engine.statistics import MIN_REPETITIONS, Floats

_CURVE_STEPS = 80
_TIME_UNITS = ((7200, 3600, "h"), (180, 60, "min"), (0, 1, "s"))
_Finds = dict[str, tuple[str, Callable[[StoredRun], np.ndarray]]]
_OBES: _Finds = {
    "obes": ("OBEs", lambda run: run.obe_positions),
    "distinct": ("Distinct OBEs", lambda run: run.obe_positions[run.is_original]),
}
_COLLISIONS: _Finds = {
    "avoidable": ("Avoidable collisions", lambda run: run.avoidable_positions),
    "distinct": ("Distinct avoidable ones", lambda run: run.distinct_avoidable_positions),
}


def box_plots(view: View) -> list[Item]:
    """A box plot of each main measure."""
    return [
        charts.box_plot(
            view.name(f"box-{safe_name(measure.key)}"),
            view.title(measure.title),
            view.standings.scores(measure.key, view.drawn_tools),
            view.colours,
            f"{measure.title} per run",
        )
        for measure in view.main_measures
    ]


def progress(view: View) -> list[Item]:
    """OBEs or avoidable collisions, raw and distinct, against the budget spent."""
    scored = {tool: view.standings.scored[tool] for tool in view.drawn_tools}
    runs = [run for own in scored.values() for run in own]
    if not runs:
        return []
    spent, grid, label = _budget_axis(view, runs)
    figures: list[Item] = []
    for stem, (title, rows_of) in (_COLLISIONS if view.has_traffic else _OBES).items():
        found_at = {run: spent[run][rows_of(run)] for run in runs}
        counts = {
            tool: [found_at[run].searchsorted(grid + 1e-9) for run in own] for tool, own in scored.items()
        }
        name, heading = view.name(f"progress-{stem}"), view.title(f"{title} against budget")
        figure = charts.curves(name, heading, grid, counts, view.colours, label, f"{title} per run")
        enough = any(len(own) >= MIN_REPETITIONS for own in scored.values())
        figure.caption = (
            "Means, with 95% bootstrap bands." if enough else "Means; too few repetitions for bands."
        )
        figures.append(figure)
    return figures


def significance(view: View) -> list[Item]:
    """Each main measure's comparison. Where none has one, the reason is given once."""
    compared = [(one, view.standings.scores(one.key, view.drawn_tools)) for one in view.main_measures]
    items = [
        item
        for measure, scores in compared
        for item in significance_items(
            view.name(safe_name(measure.key)), view.title(measure.title), scores, view.colours
        )
    ]
    if all(isinstance(item, str) for item in items):
        return list(dict.fromkeys(note for _, scores in compared for note in scores.comparison().notes))
    return items


def _budget_axis(view: View, runs: list[StoredRun]) -> tuple[dict[StoredRun, Floats], Floats, str]:
    """What each run had spent after each test, the places at which curves are read, and the axis label."""
    budget = view.standings.contest.setup.budget
    spent = {run: run.column("charged_s").cumsum() for run in runs}
    timed = all(np.isfinite(seconds).all() for seconds in spent.values())
    longest = max(seconds.max(initial=0) for seconds in spent.values())
    if budget.kind == "tests" or not timed or longest == 0:
        most = max(1, *(len(run.test_rows) for run in runs))
        grid = np.unique(np.linspace(0, most, _CURVE_STEPS + 1).round())
        return {run: np.arange(1.0, len(run.test_rows) + 1) for run in runs}, grid, "Tests submitted"
    end = max(longest, budget.amount) if longest > 0.9 * budget.amount else longest
    unit, symbol = next((unit, symbol) for least, unit, symbol in _TIME_UNITS if end >= least)
    label = f"{'Simulated' if budget.kind == 'simulated' else 'Clock'} time charged ({symbol})"
    return (
        {run: seconds / unit for run, seconds in spent.items()},
        np.linspace(0, end / unit, _CURVE_STEPS + 1),
        label,
    )
