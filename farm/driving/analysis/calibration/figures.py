"""How well a profile predicts recordings."""

from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata, spearmanr

from farm.core.wording import one_line
from farm.driving.analysis.calibration.recording import Recording, Track, by_source
from farm.driving.oracle.judge import judge_and_cut
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.simulators.builtin.profile import Profile
from farm.driving.simulators.builtin.simulator import BuiltinSimulator

_HEADINGS = (
    "tests",
    "real fail",
    "sim. fail",
    "recall",
    "precision",
    "AUC",
    "Spearman",
    "offset m",
    "speed m/s",
)
_FORMATS = ("d", ".1%", ".1%", ".0%", ".0%", ".3f", ".3f", ".2f", ".2f")


@dataclass(frozen=True)
class Figures:
    """One source's figures; None where its recordings can't tell. AUC and Spearman are of `risk`."""

    tests: int
    real_fail_share: float
    fail_share: float
    recall: float | None
    precision: float | None
    auc: float | None
    spearman: float | None
    offset_rms_m: float | None
    speed_rms_mps: float | None


def measure(recordings: list[Recording], profile: Profile) -> dict[str, Figures]:
    """Drive and judge each recording's road as `farm simulate` does, and compare, source by source."""
    simulator = BuiltinSimulator(profile)
    return {source: _figures(tests, simulator) for source, tests in by_source(recordings).items()}


def auc(risks: ArrayLike, failed: ArrayLike) -> float | None:
    """The chance that a failed test has a higher risk than a passed one; None without both."""
    labels = np.asarray(failed, dtype=bool)
    failures, passes = int(labels.sum()), int((~labels).sum())
    if not failures or not passes:
        return None
    return float((rankdata(risks)[labels].mean() - (failures + 1) / 2) / passes)


def track_of(trace: Trace) -> Track:
    """The part of a built-in trace that recordings are compared with."""
    assert trace.steering is not None
    return Track(trace.x, trace.y, trace.speed_mps, trace.steering)


def table(figures: dict[str, Figures]) -> str:
    """A Markdown table that also reads well in a terminal."""
    rows: list[tuple[str, ...]] = [("source", *_HEADINGS)]
    for source, values in figures.items():
        cells = zip(astuple(values), _FORMATS, strict=True)
        rows.append(
            (one_line(source), *("-" if value is None else format(value, spec) for value, spec in cells))
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, tuple("-" * width for width in widths))
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _figures(tests: list[Recording], simulator: BuiltinSimulator) -> Figures:
    outcomes, errors = [], [np.empty((3, 0))]
    for test in tests:
        trace = simulator.drive(test.road, test.setup)
        outcomes.append(judge_and_cut(test.road, test.setup, trace)[0].outcome)
        # The uncut drive, so that every real observation has a counterpart.
        errors.append(test.errors(track_of(trace)))
    real, failed = np.array([test.failed for test in tests]), np.array(outcomes) == "fail"
    risks = np.array([simulator.risk(test.road, test.setup) for test in tests])
    offsets, speeds, _ = np.hstack(errors)
    return Figures(
        tests=len(tests),
        real_fail_share=float(real.mean()),
        fail_share=float(failed.mean()),
        recall=float(failed[real].mean()) if real.any() else None,
        precision=float(real[failed].mean()) if failed.any() and not real.all() else None,
        auc=auc(risks, real),
        spearman=_spearman(risks, np.array([test.max_oob for test in tests], dtype=float)),
        offset_rms_m=_rms(offsets),
        speed_rms_mps=_rms(speeds),
    )


def _spearman(risks: Samples, max_oob: Samples) -> float | None:
    known = ~np.isnan(max_oob)
    # Where only failures have a max_oob, it is merely the tolerance and a little more.
    if known.mean() < 0.5 or not np.ptp(max_oob[known]) or not np.ptp(risks[known]):
        return None
    return float(spearmanr(risks[known], max_oob[known]).statistic)


def _rms(errors: Samples) -> float | None:
    known = errors[~np.isnan(errors)]
    return float(np.sqrt(np.mean(known**2))) if len(known) else None
