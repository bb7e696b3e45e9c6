"""Ranks, intervals and significance tests over one table: each tool's value in each repetition.

SciPy's statistics are slow to import, so they load only where there are enough repetitions to test.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Block = TypeVar("Block", bound=Hashable)

ALPHA = 0.05
MIN_REPETITIONS = 4
"""With three against three, no result at all reaches a two-sided Mann-Whitney p below 0.1."""

TESTS = {
    "mann-whitney": "Mann-Whitney with Holm's correction",
    "wilcoxon": "Wilcoxon's signed ranks with Holm's correction",
    "friedman": "Friedman's test, then Conover's with Holm's correction",
}
"""By name. The first takes a tool's values as independent; the others pair those of one block."""
DEFAULT_TEST = "mann-whitney"

_RESAMPLES = 2000
_MAGNITUDES = ((0.21, "large"), (0.14, "medium"), (0.06, "small"))


class Estimate(NamedTuple):
    """A mean with its 95% interval. NaN is undefined."""

    mean: float
    low: float = math.nan
    high: float = math.nan


class Pair(NamedTuple):
    """Two tools compared on one measure.

    `a12` is the chance that a run of `first` is better than a run of `second`, ties counting half. For a
    paired test it is the share of the signed ranks that favour `first`.
    """

    first: str
    second: str
    a12: float
    p: float  # Of the chosen test, two-sided
    p_holm: float
    p_conover: float = math.nan  # Holm-corrected; NaN unless Friedman's test is significant

    @property
    def magnitude(self) -> str:
        """Vargha and Delaney's word for the effect's size."""
        distance = round(abs(self.a12 - 0.5), 9)
        return next((word for least, word in _MAGNITUDES if distance >= least), "negligible")


@dataclass(frozen=True)
class Comparison:
    """Tools compared on one measure. `notes` says in words what the chosen test could not tell, and why."""

    notes: list[str]
    pairs: list[Pair] = field(default_factory=list)
    mean_ranks: dict[str, float] = field(default_factory=dict)  # 1 is best; the best comes first
    blocks: int = 0
    friedman_p: float = math.nan


@dataclass(frozen=True)
class Scores:
    """One measure's value for each tool and repetition. NaN is undefined, and stays out of everything.

    `test` is the one of `TESTS` that compares the tools, and `blocks` what a reader calls the repetitions.
    """

    values: Mapping[str, Mapping[int, float]]
    higher_is_better: bool = True
    test: str = DEFAULT_TEST
    blocks: str = "repetitions"

    def sample(self, tool: str) -> list[float]:
        """A tool's values, where it has any."""
        return list(filter(math.isfinite, self.values[tool].values()))

    def mean(self, tool: str) -> float:
        """A tool's mean, or NaN."""
        known = self.sample(tool)
        return math.fsum(known) / len(known) if known else math.nan

    def estimate(self, tool: str) -> Estimate:
        """A tool's mean with its interval."""
        return estimate(self.sample(tool))

    def ranks(self) -> dict[str, int | None]:
        """Each tool's rank by its mean, the best first. Ties share a rank, and no value has no rank."""
        sign = 1 if self.higher_is_better else -1
        merits = {tool: sign * self.mean(tool) for tool in self.values if self.sample(tool)}
        ranks = {
            tool: 1 + sum(other > merits[tool] for other in merits.values())
            for tool in sorted(merits, key=lambda tool: -merits[tool])
        }
        return {**ranks, **{tool: None for tool in self.values if tool not in ranks}}

    def comparison(self) -> Comparison:
        """Whether the tools differ by more than chance."""
        return compare(self.values, self.higher_is_better, self.test, self.blocks)


def estimate(values: ArrayLike) -> Estimate:
    """The mean of the values that are not NaN, with a bootstrap interval if there are enough."""
    known = np.asarray(values, dtype=float)
    known = np.sort(known[np.isfinite(known)])
    if len(known) == 0:
        return Estimate(math.nan)
    return Estimate(*(float(row[0]) for row in band(known[:, None])))


def band(curves: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The mean of curves, a row each, and its pointwise 95% percentile bootstrap interval or NaN."""
    rows = np.asarray(curves, dtype=float)
    mean = rows.mean(axis=0)
    if len(rows) < MIN_REPETITIONS:
        return mean, np.full_like(mean, math.nan), np.full_like(mean, math.nan)
    from scipy.stats import bootstrap

    batch = max(1, 2_000_000 // rows.size)
    low, high = bootstrap(
        (rows,),
        np.mean,
        n_resamples=_RESAMPLES,
        batch=batch,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return mean, low, high


def a12(first: ArrayLike, second: ArrayLike) -> float:
    """Vargha and Delaney's chance that a value of `first` exceeds one of `second`, ties counting half."""
    a, b = np.asarray(first, dtype=float), np.sort(np.asarray(second, dtype=float))
    return float((b.searchsorted(a, "left") + b.searchsorted(a, "right")).sum() / (2 * len(a) * len(b)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction, in the order given."""
    order = np.argsort(p_values, kind="stable")
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1).tolist()


def compare(
    samples: Mapping[str, Mapping[Block, float]],
    higher_is_better: bool = True,
    test: str = DEFAULT_TEST,
    blocks: str = "repetitions",
) -> Comparison:
    """Compare tools, given each one's value per block. A missing or NaN value is left out.

    Friedman's figures come with every test. The notes name no number of blocks, which is the verdict's part.
    """
    sign = 1 if higher_is_better else -1
    known = {
        tool: {block: sign * value for block, value in values.items() if math.isfinite(value)}
        for tool, values in samples.items()
    }
    if len(known) < 2:
        return Comparison(["Too few tools to compare: a test needs at least 2."])
    tested = {tool: values for tool, values in known.items() if len(values) >= MIN_REPETITIONS}
    shared = [block for block in next(iter(tested.values()), ()) if all(block in v for v in tested.values())]
    if len(tested) < 2 or (test != DEFAULT_TEST and len(shared) < MIN_REPETITIONS):
        return Comparison([f"Too few {blocks} to compare the tools."])
    left_out = [f"{tool} ({len(values)})" for tool, values in known.items() if tool not in tested]
    notes = [f"Left out for too few {blocks} with a value: {', '.join(left_out)}."] if left_out else []
    table = np.array([[values[block] for values in tested.values()] for block in shared])
    if test == DEFAULT_TEST:
        pairs = _pairs({tool: np.array([*values.values()]) for tool, values in tested.items()}, _mann_whitney)
    else:
        pairs = _pairs(dict(zip(tested, table.T, strict=True)), _wilcoxon)
    if obstacle := _why_no_friedman(table, len(tested)):
        return Comparison([*notes, obstacle]) if test == "friedman" else Comparison(notes, pairs)
    return _friedman(list(tested), table, pairs, notes, decides=test == "friedman")


def _pairs(samples: dict[str, Floats], test: Callable[[Floats, Floats], tuple[float, float]]) -> list[Pair]:
    names = list(combinations(samples, 2))
    effects, raw = zip(*(test(samples[a], samples[b]) for a, b in names), strict=True)
    return [Pair(*pair, *rest) for pair, *rest in zip(names, effects, raw, holm(raw), strict=True)]


def _mann_whitney(first: Floats, second: Floats) -> tuple[float, float]:
    from scipy.stats import mannwhitneyu

    with np.errstate(all="ignore"):  # Two samples of one and the same value have no variance.
        return a12(first, second), float(np.nan_to_num(mannwhitneyu(first, second).pvalue, nan=1.0))


def _wilcoxon(first: Floats, second: Floats) -> tuple[float, float]:
    from scipy.stats import rankdata, wilcoxon

    gaps = (first - second).round(9)  # So that equal gaps tie.
    if not len(gaps := gaps[gaps != 0]):
        return 0.5, 1.0
    ranks = rankdata(np.abs(gaps))
    return float(ranks[gaps > 0].sum() / ranks.sum()), float(wilcoxon(gaps).pvalue)


def _why_no_friedman(table: Floats, tools: int) -> str | None:
    if tools < 3:
        return "Too few tools for Friedman's test: it needs at least 3."
    if len(table) < MIN_REPETITIONS or (table == table[:, :1]).all():
        return "The tools tie throughout, so Friedman's test has nothing to rank."
    return None


def _friedman(
    tools: list[str], table: Floats, pairs: list[Pair], notes: list[str], decides: bool
) -> Comparison:
    from scipy.stats import friedmanchisquare, rankdata

    p, by_block = float(friedmanchisquare(*table.T).pvalue), rankdata(-table, axis=1)
    if p < ALPHA:
        conover = _conover(by_block, [(tools.index(pair.first), tools.index(pair.second)) for pair in pairs])
        pairs = [pair._replace(p_conover=value) for pair, value in zip(pairs, conover, strict=True)]
    elif decides:
        notes = [*notes, "Friedman's test finds no difference, so Conover's test does not follow it."]
    if decides:
        pairs = [pair._replace(p=p, p_holm=pair.p_conover if p < ALPHA else p) for pair in pairs]
    ranks = zip(tools, by_block.mean(axis=0).tolist(), strict=True)
    return Comparison(notes, pairs, dict(sorted(ranks, key=lambda item: item[1])), len(table), p)


def _conover(ranks: Floats, pairs: list[tuple[int, int]]) -> list[float]:
    """Conover's test of each pair's rank sums (Practical Nonparametric Statistics, 1999, section 5.8).

    scikit-posthocs has it too, and the tests compare the two, but importing it takes longer than a report.
    """
    from scipy.stats import t

    (blocks, tools), sums = ranks.shape, ranks.sum(axis=0)
    freedom = (blocks - 1) * (tools - 1)
    error = np.sqrt(2 * (blocks * (ranks**2).sum() - (sums**2).sum()) / freedom)
    gaps = np.array([abs(sums[first] - sums[second]) for first, second in pairs])
    # Where every repetition ranks the tools alike there is no error: tools that tie get 0/0.
    with np.errstate(all="ignore"):
        return holm(np.nan_to_num(2 * t.sf(gaps / error, freedom), nan=1.0).tolist())
