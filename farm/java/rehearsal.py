"""Trying each tool of a campaign on one class, in this process, before hours are spent."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from farm.core.errors import FarmError
from farm.engine.campaign.checking import changed
from farm.engine.campaign.runs import RunKey
from farm.engine.results.stages import Rows
from farm.java import runs
from farm.java.assessment.one_suite import remarks, summary
from farm.java.assessment.stages import figures_of
from farm.java.campaign import JavaCampaign
from farm.java.results.folder import STAGE_NAMES

_SHOWN_LOG_LINES = 10


def rehearse(campaign: JavaCampaign, budget: str | None = None) -> Iterator[dict[str, Any]]:
    """Each tool's figures on the first class, with the shortest budget and without mutation.

    `status` is `done`, or else names the first thing that went wrong.
    """
    runs.versions(campaign)
    pins = runs.pin(campaign)
    cell = min(campaign.cells(), key=lambda cell: campaign.setups[cell.setup].budget)
    campaign = campaign.replacing(
        setups={cell.setup: changed(campaign.setups[cell.setup], {"budget": budget})}
    )
    for tool in campaign.tools:
        rows: Rows = {}
        try:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                for stage in STAGE_NAMES[:-1]:
                    new = runs.run_stage(
                        stage, campaign, pins, RunKey(tool, cell.name, 1), rows, Path(scratch)
                    )
                    rows = {**rows, **new}
        except FarmError as error:
            yield {"tool": tool, "status": "crashed", "class": cell.class_name, "error": str(error)}
        else:
            figures = figures_of(rows)
            del figures["covered_lines"], figures["missed_lines"], figures["partly_covered_lines"]
            yield {"tool": tool, "status": _status(figures), **figures}


def describe(rehearsal: dict[str, Any]) -> str:
    """A rehearsal for the terminal, with the compiler's words."""
    head = f"{rehearsal['tool']}: {rehearsal['status']} on {rehearsal['class']}"
    if "error" in rehearsal:
        return f"{head}\n  {rehearsal['error']}"
    lines = [f"{head} in {rehearsal['generation_s']:.0f} s: {summary(rehearsal)}"]
    if rehearsal["generation"] != "ok" or not rehearsal["tests"]:
        lines += [rehearsal["detail"], *rehearsal["log"].splitlines()[-_SHOWN_LOG_LINES:]]
    return "\n  ".join(filter(None, [*lines, *remarks(rehearsal)]))


def _status(figures: dict[str, Any]) -> str:
    for stage in ("generation", "compilation"):
        if figures[stage] != "ok":
            return figures[stage]
    if figures["stability"] == "no_tests":
        return "no_tests"
    return "broken" if figures["missing"] or figures["broken"] >= figures["tests"] else "done"
