"""Failures drawn on their roads."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from farm.driving.analysis.measures.coverage import cell_of
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.drives import close_up
from farm.driving.report.sections.view import View
from farm.driving.report.stored_drive import read_drive
from farm.engine.report.figure import Figure
from farm.engine.report.labels import short_names
from farm.engine.report.page import Item
from farm.engine.results.layout import safe_name

_PER_TOOL = 4
_ALONE = 8


def gallery(view: View, most: int) -> list[Item]:
    """Up to `most` OBEs or avoidable collisions, shared out among the tools, also of unfinished runs."""
    runs = view.standings.contest.runs
    found = {tool: _placed(view, runs[tool]) for tool in view.drawn_tools}
    if not (tools := [tool for tool, places in found.items() if places]):
        return [f"No {'avoidable collision' if view.has_traffic else 'OBE'} to show."]
    share = max(1, min(_PER_TOOL if len(tools) > 1 else _ALONE, most // len(tools)))
    cards = (
        _card(view, tool, run, position, f"{place}-{safe_name(tool)}")
        for place, tool in enumerate(tools, 1)
        for run, position in _most_varied(found[tool], share)
    )
    return list(islice(cards, most))


def _placed(view: View, runs: list[StoredRun]) -> dict[tuple[StoredRun, int], Sequence[float]]:
    """Each distinct failure's run and row, with its place: in the feature map, or by its impact and time."""
    if view.has_traffic:
        return {
            (run, row): (
                run.test_rows["impact_kmh"][row].as_py() / 5,
                run.test_rows["duration_s"][row].as_py(),
            )
            for run in runs
            for row in run.distinct_avoidable_positions.tolist()
        }
    return {
        (run, row): (*cell_of(obe, view.standings.scoring.axes), 5 * (obe.side == "left"))
        for run in runs
        for row, obe, is_new in zip(run.obe_positions.tolist(), run.obes, run.is_original, strict=True)
        if obe.segment and is_new
    }


def _most_varied(
    placed: dict[tuple[StoredRun, int], Sequence[float]], count: int
) -> list[tuple[StoredRun, int]]:
    """Start with the first, and keep adding the one farthest from those chosen."""
    found, places = list(placed), np.array(list(placed.values()))
    gaps, chosen = np.full(len(found), np.inf), []
    for _ in range(min(count, len(found))):
        best = int(gaps.argmax())
        chosen.append(found[best])
        gaps = np.minimum(gaps, np.abs(places - places[best]).sum(axis=1))
        gaps[best] = -1
    return chosen


def _card(view: View, tool: str, run: StoredRun, position: int, stem: str) -> Figure:
    drive = read_drive(run, position)
    where = f"run {run.key.repetition}, test {drive.index}"
    name = view.name(f"failure-{stem}-{run.key.repetition}-{drive.index}")
    figure = close_up(name, f"{short_names(view.drawn_tools, 20)[tool]}: {where}", drive, view.colours[tool])
    figure.caption, figure.case = drive.describe_exit(), view.case(run, position)
    if not drive.trace:
        imported = "imported" in run.folder.manifest
        why = "its files record no drive" if imported else f"keep_traces is {run.folder.campaign.keep_traces}"
        figure.caption += f" The car's path is not drawn, since {why}."
    return figure
