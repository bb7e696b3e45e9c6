"""How well two agents drive the same roads, apart from failing: a car that crawls is safe too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from farm.core.errors import InputError, suggest
from farm.driving.oracle.records import Finding
from farm.driving.oracle.trace import unpack
from farm.engine.campaign.section import normal_key
from farm.engine.statistics import ALPHA, holm


class Quality(NamedTuple):
    """`sign` is 1 where more is worse. A difference below `least` is too small to matter."""

    title: str
    unit: str
    sign: int
    least: float


QUALITIES = {
    "progress": Quality("progress", "km/h", -1, 0.5),
    "lane_offset": Quality("lane offset", "m", 1, 0.02),
    "sideways_acceleration": Quality("sideways acceleration", "m/s²", 1, 0.05),
    "jerk": Quality("jerk", "m/s³", 1, 0.1),
}
_CLEARLY, _GLARINGLY = 0.1, 0.5
# Every simulator is read at this pace, so that its own rate and noise don't count as jerk.
_STEP_S = 0.25


class Change(NamedTuple):
    """A quality's means over the roads that both drove. `worse_by` is a share of the baseline's."""

    roads: int
    baseline: float
    agent: float
    worse_by: float
    p_value: float
    is_clearly_worse: bool


def changes(drives: Sequence[tuple[Finding, Finding]]) -> dict[str, Change]:
    """From each road's drives by the baseline and the agent.

    All but progress take the roads that both pass.
    """
    from scipy.stats import wilcoxon

    figures = np.array([[_measured(drive) for drive in pair] for pair in drives]).reshape(
        -1, 2, len(QUALITIES)
    )
    found = {}
    for (name, quality), pairs in zip(QUALITIES.items(), figures.transpose(2, 0, 1), strict=True):
        if len(pairs := pairs[np.isfinite(pairs).all(axis=1)]):
            (old, new), gaps = pairs.mean(axis=0).tolist(), quality.sign * np.diff(pairs)[:, 0].round(6)
            worse_by = float(gaps.mean() / max(old, quality.least)) * (abs(new - old) >= quality.least)
            p = float(wilcoxon(gaps[gaps != 0]).pvalue) if gaps.any() else 1.0
            # On a few roads no test can speak, but such a change needs none.
            found[name] = Change(
                len(pairs), old, new, worse_by, p, bool((gaps > 0).all()) and worse_by >= _GLARINGLY
            )
    corrected = holm([change.p_value for change in found.values()])
    return {
        name: one._replace(
            p_value=p, is_clearly_worse=one.is_clearly_worse or (p < ALPHA and one.worse_by >= _CLEARLY)
        )
        for (name, one), p in zip(found.items(), corrected, strict=True)
    }


def _measured(drive: Finding) -> list[float]:
    """The mean speed, the mean offset from the lane's centre, and the root mean squares of the last two."""
    if not drive.trace or len(trace := unpack(drive.trace)) < 2:
        return [np.nan] * len(QUALITIES)
    progress_kmh = 3.6 * np.hypot(np.diff(trace.x), np.diff(trace.y)).sum() / max(np.ptp(trace.t), 1e-9)
    times = np.arange(trace.t[0], trace.t[-1], _STEP_S)
    if drive.outcome != "pass" or len(times) < 3 or trace.oob_distance is None:
        return [progress_kmh, np.nan, np.nan, np.nan]
    speed, heading = (
        np.interp(times, trace.t, one) for one in (trace.speed_mps, np.unwrap(trace.heading_rad))
    )
    along, sideways = np.gradient(speed, _STEP_S), speed * np.gradient(heading, _STEP_S)
    jerk = np.hypot(np.diff(along), np.diff(sideways)) / _STEP_S
    # The car starts in its lane's centre, where the distance to the edge is greatest.
    offset_m = (trace.oob_distance.max() - trace.oob_distance).mean()
    return [progress_kmh, offset_m, *(np.sqrt((values**2).mean()) for values in (sideways, jerk))]


def limits_from_flags(flags: Sequence[str]) -> dict[str, float]:
    """Read each `--max-worse QUALITY=PERCENT`, as a share."""
    limits = {}
    for flag in flags:
        name, _, percent = flag.partition("=")
        if (name := normal_key(name)) not in QUALITIES:
            raise InputError(f"--max-worse {flag}: there is no such quality. {suggest(name, QUALITIES)}")
        if not (percent := percent.strip(" %")).replace(".", "", 1).isdecimal():
            raise InputError(f"--max-worse {flag}: give a percentage, such as {name}=10%.")
        limits[name] = float(percent) / 100
    return limits
