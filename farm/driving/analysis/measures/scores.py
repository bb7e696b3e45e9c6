"""The competition's 2022 and 2023 scores, in which a run's figure depends on all the runs of its contest."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from farm.driving.analysis.measures.coverage import AXES, Axis, filled_cells
from farm.driving.analysis.measures.measures import is_mappable
from farm.driving.analysis.measures.runs import StoredRun

RunsByTool = Mapping[str, Sequence[StoredRun]]


def axes_2022(chosen: Sequence[Axis]) -> list[Axis]:
    """The competition's 25 × 25 map of the road's shape, within the chosen bounds."""
    return [replace(axis, bins=25) for axis in axes_2023(chosen)[:2]]


def axes_2023(chosen: Sequence[Axis]) -> list[Axis]:
    """The competition's four features, each as chosen or else as by default."""
    axes = AXES | {axis.feature: axis for axis in chosen}
    return [axes[name] for name in ("dir_cov", "max_curv", "std_sa", "mean_lp")]


def relative_coverage(tools: RunsByTool, axes: Sequence[Axis]) -> dict[StoredRun, float]:
    """Each run's share of the cells that all runs together fill. On `axes_2023` it is the 2023 score."""
    cells = {run: filled_cells(run.distinct_obes, axes) for runs in tools.values() for run in runs}
    total = max(1, len(set().union(*cells.values())))
    return {run: len(own) / total if is_mappable(run) else math.nan for run, own in cells.items()}


def score_2022(tools: RunsByTool, axes: Sequence[Axis]) -> dict[StoredRun, float]:
    """0.6 × relative coverage + 0.2 × the tool's efficiency + 0.2 × the share of valid roads."""
    covered, efficiency = relative_coverage(tools, axes), _efficiency(tools)
    return {
        run: 0.6 * covered[run]
        + 0.2 * efficiency.get(tool, math.nan)
        + 0.2 * (len(run.test_rows) - run.count("invalid")) / max(1, len(run.test_rows))
        for tool, runs in tools.items()
        for run in runs
    }


def _efficiency(tools: RunsByTool) -> dict[str, float]:
    """Tests per second of generation, scaled so that the slowest tool has 0 and the fastest 1."""
    seconds = {tool: sum(run.generation_s for run in runs) for tool, runs in tools.items()}
    rates = {
        tool: sum(len(run.test_rows) for run in tools[tool]) / spent
        for tool, spent in seconds.items()
        if spent > 0
    }
    spread = float(np.ptp([*rates.values()])) if rates else 0.0
    return {tool: (rate - min(rates.values())) / spread if spread else 1.0 for tool, rate in rates.items()}
