"""The benchmark's two kinds of table, in Markdown."""

import math
from collections.abc import Iterable, Iterator, Sequence

from benchmarks.generators.comparison import Runs, lead_of, scores_of
from benchmarks.generators.conditions import Condition
from benchmarks.generators.entrants import APEX
from farm.engine.statistics import Scores

COMPARED = {
    "coverage": "coverage",
    "robust": "robust failures",
    "first_failure": "tests to first failure",
    "sparseness": "sparseness",
}
_SHOWN = {
    "tests": "tests",
    "invalid": "invalid",
    "errors": "errors",
    "repeated": "repeated",
    "distinct": "distinct OBEs",
    **COMPARED,
    "generation_ms": "CPU ms a test",
}


def means_table(condition: Condition, runs: Runs) -> str:
    """Every tool's means under one condition. A mean over fewer than all its runs says over how many."""
    columns = [scores_of(runs, measure, _budget(condition)) for measure in _SHOWN]
    rows = [
        [
            tool,
            str(len(own)),
            str(sum(run.first_failure is None for run in own.values())),
            *(_mean(scores, tool, len(own)) for scores in columns),
        ]
        for tool, own in runs.items()
    ]
    simulators = sorted({run.simulator for own in runs.values() for run in own.values() if run.simulator})
    table = _markdown(["tool", "runs", "without a failure", *_SHOWN.values()], rows)
    return f"{condition.name}, on {' and '.join(simulators)}: means per run\n\n{table}"


def leads_table(results: Iterable[tuple[Condition, Runs]]) -> str:
    """Apex against the best rival, and against its targets. Brackets hold the number of runs."""
    header = ["condition", "measure", "apex", "best rival", "times better", "A12", "p", "target"]
    return _markdown(header, [row for condition, runs in results for row in _leads(condition, runs)])


def _leads(condition: Condition, runs: Runs) -> Iterator[list[str]]:
    for measure, title in COMPARED.items():
        scores = scores_of(runs, measure, _budget(condition))
        lead, target = lead_of(scores), condition.targets.get(measure)
        if lead:
            yield [
                condition.name,
                title,
                _mean(scores, APEX),
                f"{lead.rival} {_mean(scores, lead.rival)}",
                _number(lead.times, ".2f"),
                _number(lead.a12, ".2f"),
                _number(lead.p, ".2g"),
                f"{target:g}: {'met' if lead.times >= target else 'missed'}" if target else "",
            ]
        elif target:
            yield [condition.name, title, *["–"] * 5, f"{target:g}: not measured"]


def _mean(scores: Scores, tool: str, known_count: int | None = None) -> str:
    count = len(scores.sample(tool))
    return _number(scores.mean(tool), ".1f") + ("" if count in (0, known_count) else f" ({count})")


def _number(value: float, spec: str) -> str:
    return "–" if math.isnan(value) else format(value, spec)


def _budget(condition: Condition) -> int:
    return int(condition.setup.budget.amount)


def _markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
