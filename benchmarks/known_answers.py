"""Problems whose failing region and probability are known, for `boundary` and `estimate`.

Nothing is driven: a formula stands for the simulator, and gives the gap. The generators are the real ones.
"""

import json
import math
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import chi2, norm

import farm
from farm.driving.analysis.regions.boundary import Floats
from farm.driving.analysis.regions.coordinates import Axis, Sample
from farm.driving.analysis.regions.safety_map import SafetyMap
from farm.driving.generators.run import Result
from farm.driving.oracle.records import Finding
from farm.driving.scenario.distributions import distribution_of
from farm.driving.scenario.families import Family
from farm_generators.estimate import search as estimate

RARE = 1e-5
NORMAL, UNIFORM = {"normal": [0, 1]}, [0, 1]


class Problem(NamedTuple):
    """`gap` of a row of parameters is 0 or less for a failure, and NaN for an error."""

    name: str
    size: int
    gap: Callable[[Floats], Floats]
    distribution: Any = UNIFORM
    probability: float = math.nan
    has_useful_margin: bool = True


def _flat(is_failure: Any) -> Floats:
    return np.where(is_failure, 0.0, 3.0)


def _ball(x: Floats, centre: Any, radius: float) -> Floats:
    return 10 * (np.linalg.norm(x[:, : len(centre)] - centre, axis=1) - radius)


_BETA = norm.isf(RARE)
PROBABILITIES = (
    Problem("a plane", 8, lambda x: _BETA - x.sum(axis=1) / 8**0.5, NORMAL, RARE),
    Problem(
        "two separate regions",
        4,
        lambda x: np.minimum(
            norm.isf(0.7 * RARE) - x[:, 0], 3 * (norm.isf(0.3 * RARE) + (x[:, 0] + x[:, 1]) / 2**0.5)
        ),
        NORMAL,
        RARE,
    ),
    Problem(
        "outside a sphere", 3, lambda x: chi2.isf(RARE, 3) ** 0.5 - np.linalg.norm(x, axis=1), NORMAL, RARE
    ),
    Problem("a corner", 5, lambda x: 10 * (x.sum(axis=1) - (120 * RARE) ** 0.2), UNIFORM, RARE),
    Problem("a small disc", 2, lambda x: _ball(x, [0.3, 0.8], (RARE / math.pi) ** 0.5), UNIFORM, RARE),
    Problem(
        "flat, in a tail", 4, lambda x: _flat((x[:, :2] > norm.isf(0.01)).all(axis=1)), NORMAL, 1e-4, False
    ),
    Problem(
        "flat, in the middle", 3, lambda x: _flat((abs(x - 0.45) < 0.05).all(axis=1)), UNIFORM, 1e-3, False
    ),
    Problem(
        "a margin that leads away",
        2,
        lambda x: _flat(x[:, 0] < norm.ppf(1e-4)) * (0.01 + np.exp(-x[:, 0])),
        NORMAL,
        1e-4,
        False,
    ),
)
MAPS = (
    Problem("a wave", 2, lambda x: 10 * (0.6 + 0.2 * np.sin(7 * x[:, 0]) - x[:, 1])),
    Problem(
        "two separate regions",
        3,
        lambda x: np.minimum(_ball(x, [0.2, 0.25, 0.3], 0.25), _ball(x, [0.8] * 3, 0.3)),
    ),
    Problem(
        "a braking distance",
        4,
        lambda x: 100 * x[:, 0] - 30 * x[:, 1] * x[:, 2] - 40 * x[:, 1] ** 2 / (0.4 + x[:, 3]),
    ),
    Problem("flat", 5, lambda x: _flat((x[:, 0] > 0.55) & (x[:, 1] + x[:, 2] < 0.9))),
    Problem("a bent plane", 8, lambda x: 5 * (2.6 - x @ np.linspace(1, 0.1, 8) - 2 * (x[:, 0] - 0.5) ** 2)),
)


class FormulaRun:
    """What a generator uses of a `farm.Run`. `tried` has each test's parameters."""

    def __init__(self, problem: Problem, tests: int, seed: int, folder: Path = Path()) -> None:
        self.setup, self.rng, self.dir = (
            farm.Setup(budget=f"{tests} tests"),
            np.random.default_rng(seed),
            folder,
        )
        given = {f"x{n}": distribution_of(problem.distribution) for n in range(problem.size)}
        self.space = farm.Space(Family("formula", farm.Scenario, dict.fromkeys(given), {}), self.setup, given)
        self.remaining, self.tried, self._gap = tests, np.empty((0, problem.size)), problem.gap

    def execute_many(self, tests: list[dict[str, float]]) -> list[Result]:
        """As the farm's."""
        points = np.array([list(test.values()) for test in tests[: self.remaining]]).reshape(
            -1, self.tried.shape[1]
        )
        self.tried, self.remaining = np.concatenate([self.tried, points]), self.remaining - len(points)
        if len(points) < len(tests):
            raise farm.BudgetExhausted
        passed = Finding("pass", "", 0.0, 2.0)
        failed, broke = Result(passed._replace(outcome="fail", avoidable=True)), Result(Finding("error"))
        return [
            Result(passed._replace(min_gap_m=gap)) if gap > 0 else failed if gap <= 0 else broke
            for gap in self._gap(points).tolist()
        ]


def estimated(problem: Problem, tests: int, seed: int) -> dict[str, Any]:
    """What `farm estimate` would store."""
    with tempfile.TemporaryDirectory() as folder:
        run: Any = FormulaRun(problem, tests, seed, Path(folder))
        estimate.search(run)
        return json.loads((run.dir / "estimate.json").read_text())


def misjudged(problem: Problem, search: Callable[[Any], None], tests: int, seed: int) -> tuple[float, float]:
    """The shares of the space that the map from a generator's tests gets wrong, and leaves unexplored."""
    run = FormulaRun(problem, tests, seed)
    with suppress(farm.BudgetExhausted):
        search(run)
    has_failed = problem.gap(run.tried) <= 0
    axes = [Axis(name, 0, 1) for name in run.space]
    places = np.random.default_rng(seed).random((50_000, problem.size))
    verdicts = SafetyMap.of(axes, Sample(run.tried, has_failed, np.zeros_like(has_failed))).judge(places)
    is_wrong = (verdicts % 2 == 1) != (problem.gap(places) <= 0)
    return float((is_wrong & (verdicts < 4)).mean()), float((verdicts == 4).mean())
