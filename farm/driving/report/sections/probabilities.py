"""How often an agent fails, and its likeliest failures."""

from farm.driving.analysis.estimates import estimate_of
from farm.driving.report.sections.view import View
from farm.driving.report.stored_drive import read_drive
from farm.driving.results.parameters import parameters_in
from farm.engine.report.page import Item
from farm.engine.report.table import Column, Table, Value

_FIGURES = ("probability", "low", "high")


def probabilities(view: View) -> list[Item]:
    """Each finished estimate's figures, then its failures that are nearest to the usual case."""
    items: list[Item] = []
    for run in view.standings.contest.all_runs():
        if not (found := estimate_of(run)):
            continue
        figures, stem = found.model_dump(), f"{view.tools.index(view.tool_of(run)) + 1}-{run.key.repetition}"
        rows: list[list[Value]] = [
            [what, *(figures[prefix + key] for key in (*_FIGURES, "method"))]
            for what, prefix in (("Any failure", ""), ("An avoidable one", "avoidable_"))
        ]
        columns = [
            Column("Of", "text"),
            *(Column(key.title(), "small", 2) for key in _FIGURES),
            Column("Method", "text"),
        ]
        caption = (
            f"95% intervals from {found.tests:,} tests: {found.failures:,} failed, {found.invalid:,} "
            "were invalid "
            f"and {found.errors:,} ended in an error. If there are failures that no test came near, the "
            f"probability is still below {found.high_if_margin_misleads:.2g}."
        )
        items.append(
            Table(view.name(f"probability-{stem}"), view.title("Probability"), columns, rows, caption)
        )
        if positions := run.column("index").searchsorted(found.likeliest).tolist():
            given = parameters_in(run.test_rows.take(positions))
            rows = [
                [drive.index, *values.values(), drive.describe_exit() or drive.row["reason"]]
                for drive, values in zip((read_drive(run, row) for row in positions), given, strict=True)
            ]
            columns = [
                Column("Test"),
                *(Column(name, digits=2) for name in given[0]),
                Column("What happened", "text"),
            ]
            cases = [view.case(run, position) for position in positions]
            items.append(
                Table(
                    view.name(f"likeliest-{stem}"),
                    view.title("Likeliest failures"),
                    columns,
                    rows,
                    cases=cases,
                )
            )
    return items
