"""Failures drawn on their roads."""

from itertools import islice

import numpy as np

from farm.driving.analysis.measures.coverage import cell_of
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.report.drives import close_up, read_drive
from farm.driving.report.sections.view import View
from farm.engine.report.figure import Figure
from farm.engine.report.labels import short_names
from farm.engine.report.page import Item
from farm.engine.results.layout import safe_name

_PER_TOOL = 4
_ALONE = 8


def gallery(view: View, most: int) -> list[Item]:
    """Up to `most` OBEs, shared out among the tools. Those of runs that didn't finish are failures too."""
    runs = view.standings.contest.runs
    tools = [tool for tool in view.drawn_tools if any(obe.segment for run in runs[tool] for obe in run.obes)]
    if not tools:
        return ["No OBE to show."]
    share = max(1, min(_PER_TOOL if len(tools) > 1 else _ALONE, most // len(tools)))
    cards = (
        _card(view, tool, run, position, f"{place}-{safe_name(tool)}")
        for place, tool in enumerate(tools, 1)
        for run, position in _most_varied(view, runs[tool], share)
    )
    return list(islice(cards, most))


def _most_varied(view: View, runs: list[StoredRun], count: int) -> list[tuple[StoredRun, int]]:
    """Start with the first OBE, and keep adding the one farthest in the feature map from those chosen."""
    found = [
        (run, position)
        for run in runs
        for position, obe in enumerate(run.obes)
        if obe.segment and run.is_original[position]
    ]
    axes = view.standings.scoring.axes
    places = np.array([(*cell_of(run.obes[n], axes), 5 * (run.obes[n].side == "left")) for run, n in found])
    gaps, chosen = np.full(len(found), np.inf), []
    for _ in range(min(count, len(found))):
        best = int(gaps.argmax())
        chosen.append(found[best])
        gaps = np.minimum(gaps, np.abs(places - places[best]).sum(axis=1))
        gaps[best] = -1
    return chosen


def _card(view: View, tool: str, run: StoredRun, position: int, stem: str) -> Figure:
    drive = read_drive(run, int(run.obe_positions[position]))
    where = f"run {run.key.repetition}, test {drive.index}"
    name = view.name(f"failure-{stem}-{run.key.repetition}-{drive.index}")
    figure = close_up(name, f"{short_names(view.drawn_tools, 20)[tool]}: {where}", drive, view.colours[tool])
    figure.caption, figure.case = drive.describe_exit(), view.case(run, int(run.obe_positions[position]))
    if not drive.trace:
        imported = "imported" in run.folder.manifest
        why = "its files record no drive" if imported else f"keep_traces is {run.folder.campaign.keep_traces}"
        figure.caption += f" The car's path is not drawn, since {why}."
    return figure
