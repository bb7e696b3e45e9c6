"""Failures by kind, with a typical case of each, and the list of them all."""

from collections import Counter

from farm.driving.analysis.measures.kinds import Failure, typical
from farm.driving.report.sections.view import TOOL, View
from farm.driving.results.parameters import numeric, parameters_in
from farm.engine.report.labels import short_names, shortened
from farm.engine.report.page import Item
from farm.engine.report.table import Column, Table, Value

_MAX_OWN_COLUMNS = 30


def kinds(view: View) -> list[Item]:
    """Each kind's count by tool, the commonest first. A row plays the kind's typical case."""
    groups: dict[str, list[Failure]] = {}
    for failure in view.failures:
        groups.setdefault(failure.kind, []).append(failure)
    if not groups:
        return []
    rows: list[list[Value]] = []
    cases = []
    for kind, failures in sorted(groups.items(), key=lambda group: -len(group[1])):
        counts, case = Counter(view.tool_of(failure.run) for failure in failures), typical(failures)
        tool = view.tool_of(case.run)
        where = f"{shortened(tool)}, run {case.run.key.repetition}, test {_index(case)}"
        rows.append([kind, len(failures), *(counts[tool] for tool in view.drawn_tools), where])
        cases.append(view.case(case.run, case.position))
    columns = [
        Column("Kind", "text"),
        Column("All tools"),
        *map(Column, short_names(view.drawn_tools).values()),
        Column("Typical case", "text"),
    ]
    caption = (
        "Totals over all runs, repeats included. A typical case has about its kind's median speed and radius."
    )
    return [
        Table(view.name("failure-kinds"), view.title("Kinds of failure"), columns, rows, caption, cases=cases)
    ]


def all_failures(view: View) -> list[Item]:
    """A row for each failure."""
    columns = [
        *(TOOL, Column("Run"), Column("Test"), Column("Kind", "text")),
        Column("Impact (km/h)", digits=0) if view.has_traffic else Column("Side", "text"),
        Column("Time (s)"),
        Column("Speed (km/h)", digits=0),
        Column("Radius (m)", digits=0, hint="The smallest within 30 m of the exit"),
        Column("Found", "text", hint="A repeat is the same failure as an earlier one of its run"),
    ]
    rows: list[list[Value]] = [
        [
            *(view.tool_of(one.run), one.run.key.repetition, _index(one), one.kind),
            one.run.test_rows["impact_kmh"][one.position].as_py() if view.has_traffic else one.side,
            *(one.time_s, one.speed_kmh, one.radius_m, "repeat" if one.is_repeat else "new"),
        ]
        for one in view.failures
    ]
    given = [
        one.run.recorded.get(_index(one), {}) | parameters_in(one.run.test_rows.slice(one.position, 1))[0]
        for one in view.failures
    ]
    for name, is_numeric in list(numeric(given).items())[:_MAX_OWN_COLUMNS]:
        if len({values.get(name) for values in given}) > 1:
            columns.append(Column(name, "number" if is_numeric else "text", 2))
            for row, values in zip(rows, given, strict=True):
                row.append(values.get(name) if is_numeric else str(values.get(name, "")))
    caption = (
        "farm show DIR --tool TOOL --setup SETUP --repetition RUN --index TEST --out drive.html plays any."
    )
    table = Table(view.name("failures"), view.title("All failures"), columns, rows, caption, searchable=True)
    table.cases = [view.case(one.run, one.position) for one in view.failures]
    return [table] if rows else []


def _index(failure: Failure) -> int:
    return failure.run.test_rows["index"][failure.position].as_py()
