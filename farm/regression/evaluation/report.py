"""An evaluation as a page of the same kind as a campaign's report."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from farm.engine.report import charts
from farm.engine.report.page import Item, Page, Part, Section
from farm.engine.report.palette import Colours, colours_for
from farm.engine.report.significance import significance_items
from farm.engine.report.table import Column, Table, Value
from farm.engine.statistics import DEFAULT_TEST
from farm.engine.verdict import verdict
from farm.regression.evaluation.failing_tests import failing_tests
from farm.regression.evaluation.metrics import durations_s
from farm.regression.evaluation.results import EvaluationFolder
from farm.regression.evaluation.splits import WAYS
from farm.regression.evaluation.standings import MEASURES, RANKED_BY, Standings
from farm.regression.evaluation.trial import Call, Evaluation

COLUMNS = {
    "auc": Column("AUC", "bar", 3),
    "apfd": Column("APFD", digits=3),
    "apfdc_textbook": Column("APFDc (textbook)", digits=3),
    "apfdc_competition": Column("APFDc (competition)", digits=3),
    "time_to_first_fault_s": Column("First fault (s)", digits=0),
    "time_to_last_fault_s": Column("Last fault (s)", digits=0),
    "selected": Column("Selected"),
    "precision": Column("Precision", digits=3),
    "recall": Column("Recall", digits=3),
    "f1": Column("F1", "bar", 3),
    "time_to_fault_ratio_s": Column("Time per fault (s)", digits=0),
    "diversity": Column("Diversity", digits=3),
    "diversity_competition": Column("Diversity (competition)", digits=3),
    "initialize_s": Column("Learning (s)", digits=2),
    "call_s": Column("Call (s)", digits=2),
}
_TRACKS = {
    "prioritize": ("Prioritisation", "How early each tool's order of the suite reaches the failing tests."),
    "select": ("Selection", "What each tool picks when it decides for itself how many tests to run."),
}
_CAPTIONS = {
    "prioritize": "AUC is the chance that a failing test runs before a passing one. The competition's APFDc "
    "can exceed 1. A failed call scores 0 on AUC, APFD and APFDc, and is left out of the times.",
    "select": "Precision is the competition's fault-to-selection ratio. Its diversity includes a false spike "
    "of curvature. A failed call scores 0 on precision, recall and F1, and is left out of the rest.",
}
_COMPARED = {"prioritize": ("auc", "apfdc_textbook"), "select": ("f1", "precision")}
_PERCENT = np.linspace(0, 100, 101)


def build_page(folder: EvaluationFolder, test: str | None = None) -> Page:
    """The evaluation's report. `test` names a test of significance."""
    evaluation, calls = folder.evaluation, folder.calls
    colours = colours_for(entrant.name for entrant in evaluation.entrants)
    tracks = [Standings(calls, track, test or DEFAULT_TEST) for track in _TRACKS]
    sections = [_track_section(evaluation, standings, colours) for standings in tracks]
    late = Part("", evaluation.simulator, failing_tests(evaluation, tracks[0], folder.campaign.source))
    sections.append(
        Section("Failing tests", "The failures that the best tool reached last come first.", [late])
    )
    failures = [call for standings in tracks for tool in standings.calls for call in standings.failures(tool)]
    if failures:
        part = Part("", evaluation.simulator, [_failure_table(failures)])
        sections.append(Section("Failed calls", "Every call that gave no usable answer.", [part]))
    failing = sum(bool(case.failed) for case in evaluation.cases)
    facts = {
        "Source": evaluation.source,
        "Tests": f"{len(evaluation.cases):,}, {failing:,} failing",
        "Split": WAYS[evaluation.plan.by or "tests"],
        "Labels": _span([len(split.train) for split in evaluation.splits]),
        "Suite": _span([len(split.suite) for split in evaluation.splits]),
        "Repetitions": str(len(evaluation.splits)),
        "Seed": str(evaluation.plan.seed),
    }
    return Page(
        "Regression tools",
        evaluation.simulator,
        colours,
        sections,
        facts,
        [*folder.unscored(), *caveats(evaluation, calls)],
        [verdict_on(standings) for standings in tracks if len(standings.calls) > 1],
    )


def verdict_on(standings: Standings) -> str:
    """Who won a track, and how surely."""
    measure = RANKED_BY[standings.track]
    sentence = verdict(standings.scores(measure), COLUMNS[measure].title).sentence
    return f"{_TRACKS[standings.track][0]}: {sentence}"


def caveats(evaluation: Evaluation, calls: Sequence[Call]) -> list[str]:
    """What a reader must know before trusting the figures."""
    notes = []
    suites = [evaluation.suite(split) for split in evaluation.splits]
    if untimed := sum(durations_s(suite) is None for suite in suites):
        where = f"{untimed} of {len(suites)} suites lack"
        has_some = any(case.duration_s for case in evaluation.cases)
        notes.append(
            f"{where if has_some else 'The source has no'} durations: no APFDc or time to a fault there."
        )
    if uniform := sum(len({case.failed for case in suite}) == 1 for suite in suites):
        notes.append(f"In {uniform} of {len(suites)} suites all tests have one outcome: no AUC there.")
    for track, (title, _) in _TRACKS.items():
        standings = Standings(calls, track)
        for tool, own in standings.calls.items():
            if failures := standings.failures(tool):
                kinds = ", ".join(dict.fromkeys(call.status for call in failures))
                notes.append(f"{tool} failed {len(failures)} of {len(own)} {title.lower()} calls ({kinds}).")
    return notes


def _track_section(evaluation: Evaluation, standings: Standings, colours: Colours) -> Section:
    title, lead = _TRACKS[standings.track]
    items: list[Item] = []
    if standings.calls:
        items.append(means_table(standings))
    if standings.absent:
        items.append(f"Not in this track, since they lack its method: {', '.join(standings.absent)}.")
    if standings.track == "prioritize":
        items += _detection_curves(evaluation, standings, colours)
    compared = {name: standings.scores(name) for name in _defined(standings, _COMPARED[standings.track])}
    statistics: list[Item] = []
    for name, scores in compared.items():
        label = COLUMNS[name].title
        items.append(charts.box_plot(name, f"{label} by repetition", scores, colours, label, zero=False))
        statistics += significance_items(name, label, scores, colours)
    if statistics:
        statistics.append("Repetitions share tests, so p-values speak of this source alone.")
    parts = [Part("", evaluation.simulator, items), Part("Statistics", evaluation.simulator, statistics)]
    return Section(title, lead, [part for part in parts if part.items])


def means_table(standings: Standings) -> Table:
    """Each tool's means, the best first, without the measures that are undefined throughout."""
    values = {name: standings.scores(name) for name in _defined(standings, MEASURES[standings.track])}
    rows: list[list[Value]] = [
        [
            rank,
            tool,
            *(scores.estimate(tool) for scores in values.values()),
            f"{len(standings.failures(tool))} of {len(standings.calls[tool])}",
        ]
        for tool, rank in standings.ranks().items()
    ]
    columns = [
        Column("Rank"),
        Column("Tool", "tool"),
        *(COLUMNS[name] for name in values),
        Column("Failed calls"),
    ]
    caption = (
        f"Means over the repetitions, with 95% bootstrap intervals, ranked by "
        f"{COLUMNS[RANKED_BY[standings.track]].title}. {_CAPTIONS[standings.track]}"
    )
    return Table(standings.track, _TRACKS[standings.track][0], columns, rows, caption)


def _defined(standings: Standings, measures: Sequence[str]) -> list[str]:
    return [name for name in measures if any(map(standings.scores(name).sample, standings.calls))]


def _detection_curves(evaluation: Evaluation, standings: Standings, colours: Colours) -> list[Item]:
    figures: list[Item] = []
    for unit in ("tests", "time"):
        curves: dict[str, list[NDArray[np.float64]]] = {}
        for split in evaluation.splits:
            suite = evaluation.suite(split)
            costs = np.ones(len(suite)) if unit == "tests" else durations_s(suite)
            failed = np.array([case.failed for case in suite], dtype=bool)
            if costs is None or not failed.any():
                continue
            positions = {case.id: position for position, case in enumerate(suite)}
            for tool, calls in standings.calls.items():
                call = next((call for call in calls if call.repetition == split.repetition), None)
                if call is None:
                    continue
                order = [positions[test_id] for test_id in call.ids] if call.status == "ok" else []
                found_at = 100 * np.cumsum(costs[order])[failed[order]] / costs.sum()
                found = np.searchsorted(found_at, _PERCENT + 1e-9, side="right")
                curves.setdefault(tool, []).append(100 * found / failed.sum())
        if curves:
            labels = f"Share of the suite's {unit} (%)", "Failing tests found (%)"
            title = f"Fault detection by {unit}"
            figures.append(charts.curves(f"detection-{unit}", title, _PERCENT, curves, colours, *labels))
    return figures


def _failure_table(failures: list[Call]) -> Table:
    columns = [
        Column("Tool", "tool"),
        Column("Repetition"),
        Column("Track", "text"),
        Column("Status", "text"),
    ]
    rows = [
        (call.tool, call.repetition, call.track, call.status, (call.error or "")[:500]) for call in failures
    ]
    return Table("failed-calls", "Failed calls", [*columns, Column("Cause", "log")], rows)


def _span(counts: list[int]) -> str:
    return f"{min(counts):,}" if min(counts) == max(counts) else f"{min(counts):,} to {max(counts):,}"
