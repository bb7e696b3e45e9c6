"""The failing tests that the tools were to find, each with how soon every tool ran it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from statistics import fmean

from farm.core.errors import FarmError
from farm.driving.analysis.measures.runs import read_runs
from farm.driving.formats.road_files.folders import is_results_folder
from farm.driving.report.playback.cases import drive_case
from farm.driving.report.stored_drive import colour_of
from farm.driving.results.folder import ResultsFolder
from farm.engine.report.cases import Case
from farm.engine.report.page import Item
from farm.engine.report.table import Column, Table, Value
from farm.regression.evaluation.standings import Standings
from farm.regression.evaluation.trial import Evaluation


def failing_tests(evaluation: Evaluation, standings: Standings, sources: Sequence[str]) -> list[Item]:
    """The one that the best tool ran last comes first. Those from a results folder can be played."""
    failed = {case.id for case in evaluation.cases if case.failed}
    places: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for tool, calls in standings.calls.items():
        for call in (call for call in calls if call.status == "ok"):
            for place, test in enumerate(call.ids, 1):
                if test in failed:
                    places[test][tool].append(place / len(call.ids))
    if not places:
        return []
    tools = list(standings.ranks())
    order = sorted(places, key=lambda test: -fmean(places[test].get(tools[0], [0])))
    rows: list[list[Value]] = [
        [test, *(fmean(places[test][tool]) if tool in places[test] else None for tool in tools)]
        for test in order
    ]
    columns = [Column("Test", "text"), *(Column(tool, "share", 0) for tool in tools)]
    drives = _drives(sources)
    caption = "The share of the suite that a tool had run when it reached the test, on average."
    caption += "" if drives else " To play them, the source must be a results folder that is still there."
    cases = [drives.get(test) for test in order] if drives else []
    return [Table("failing-tests", "Failing tests", columns, rows, caption, searchable=True, cases=cases)]


def _drives(sources: Sequence[str]) -> dict[str, Case]:
    """By the ids that `read_roads` gives them."""
    cases = {}
    for source in filter(is_results_folder, sources):
        with suppress(FarmError, OSError):
            for run in read_runs(ResultsFolder.open(source)):
                for position in (run.column("outcome") == "fail").nonzero()[0].tolist():
                    test = "/".join(map(str, (*run.key, run.column("index")[position])))
                    cases[test] = cases[f"{source}:{test}"] = drive_case(run, position, colour_of(run))
    return cases
