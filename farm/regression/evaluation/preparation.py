"""From the words of a command line to an evaluation that is ready to run."""

import math
from collections.abc import Sequence
from pathlib import Path

from farm.core.errors import InputError
from farm.regression.evaluation.entrants import DEFAULT_TOOLS, parse_entrants
from farm.regression.evaluation.splits import SplitPlan
from farm.regression.evaluation.trial import Evaluation
from farm.regression.sources import labelling_simulator, read_labelled

MAX_TIMEOUT_S = 7 * 24 * 3600


def prepare(
    paths: Sequence[str],
    where: Sequence[str],
    tools: Sequence[str] | None,
    plan: SplitPlan,
    repetitions: int,
    timeout_s: float,
) -> Evaluation:
    """Read the source, name the tools and draw the splits. Raises InputError."""
    if not 0 < timeout_s <= MAX_TIMEOUT_S:
        raise InputError("--timeout: it must be more than 0, and at most a week.")
    if math.isnan(plan.train_share) or plan.train_share >= 1:
        raise InputError(f"--train-share {plan.train_share:g}: it must be below 1, to leave tests to offer.")
    cases = read_labelled(paths, where)
    if len({case.failed for case in cases}) < 2:
        failing = sum(bool(case.failed) for case in cases)
        raise InputError(
            f"{', '.join(paths)}: Comparing tools takes both outcomes, "
            f"but {failing} tests failed and {len(cases) - failing} passed."
        )
    plan = plan.settled_for(cases)
    splits = [plan.draw(cases, repetition) for repetition in range(1, repetitions + 1)]
    source = ", ".join([*(Path(path).name or path for path in paths), *where])
    entrants = parse_entrants(tools or DEFAULT_TOOLS, timeout_s)
    return Evaluation(source, labelling_simulator(paths), cases, entrants, plan, splits, timeout_s)
