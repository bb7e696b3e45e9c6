"""How near the car comes to other road users, and when it first touches one, also between observations."""

import math
from typing import NamedTuple

import numpy as np

from farm.core.compiled import njit
from farm.driving.oracle.trace import Samples

FAR_TTC_S = 60.0
"""The time to collision of road users that are on no course for one."""

# Between two observations the boxes are tried at least this often, in metres of their relative motion.
_FINEST_M = 0.01

Box = tuple[float, float, float, float, float, float]
"""A middle, the cosine and sine of a heading, and half a length and width."""


class Margins(NamedTuple):
    """A drive's least gap and time to collision, and the speed at which it ended in one, or 0."""

    min_gap_m: float
    min_ttc_s: float
    impact_kmh: float


@njit(cache=True, error_model="numpy")
def first_contact(
    t: Samples, car: Samples, others: Samples, halves: Samples
) -> tuple[int, float, float, float]:
    """How many observations it takes to see a contact, or 0 if none does; then the `Margins` up to there.

    `car` has rows of x, y and heading, as `others` has for each of them. `halves` are half of each one's
    length and width, the car's first.
    """
    least_gap, least_ttc = math.inf, FAR_TTC_S
    before = np.empty(others.shape[1])
    for i in range(len(t)):
        own = _box(car[i], car[i], 0.0, halves[0])
        for k in range(others.shape[1]):
            other, last = _box(others[i, k], others[i, k], 0.0, halves[k + 1]), max(i - 1, 0)
            gap, dt = gap_between(own, other), t[i] - t[last]
            dx = others[i, k, 0] - others[last, k, 0] - car[i, 0] + car[last, 0]
            dy = others[i, k, 1] - others[last, k, 1] - car[i, 1] + car[last, 1]
            # No point of one box moves further than this, relative to the other.
            motion = math.sqrt(dx * dx + dy * dy)
            motion += abs(_turn(car[last, 2], car[i, 2])) * (halves[0, 0] + halves[0, 1])
            motion += abs(_turn(others[last, k, 2], others[i, k, 2])) * (halves[k + 1, 0] + halves[k + 1, 1])
            nearest, share = gap, before[k] / motion if i and before[k] + gap < motion else 1.0
            while share < 1 and nearest > 0:
                between = gap_between(
                    _box(car[last], car[i], share, halves[0]),
                    _box(others[last, k], others[i, k], share, halves[k + 1]),
                )
                nearest, share = min(nearest, between), share + max(between, _FINEST_M) / motion
            if nearest <= 0:
                return i + 1, 0.0, 0.0, 3.6 * math.hypot(dx, dy) / dt if dt else 0.0
            least_gap, before[k] = min(least_gap, nearest), gap
            if dt and gap * dt < least_ttc * motion:
                least_ttc = min(least_ttc, _time_to_touch(own, other, dx / dt, dy / dt))
    return 0, least_gap, least_ttc, 0.0


@njit(cache=True)
def gaps(car: Samples, others: Samples, halves: Samples) -> Samples:
    """The distance to the nearest other road user at each observation.

    The arguments are `first_contact`'s.
    """
    found = np.full(len(car), math.inf)
    for i in range(len(car)):
        for k in range(others.shape[1]):
            other = _box(others[i, k], others[i, k], 0.0, halves[k + 1])
            found[i] = min(found[i], gap_between(_box(car[i], car[i], 0.0, halves[0]), other))
    return found


@njit(cache=True)
def gap_between(one: Box, other: Box) -> float:
    """The distance between two boxes; 0 if they overlap."""
    first, is_apart = _corners_from(one, other)
    second, is_also_apart = _corners_from(other, one)
    return math.sqrt(min(first, second)) if is_apart or is_also_apart else 0.0


@njit(cache=True, inline="always")
def _corners_from(one: Box, other: Box) -> tuple[float, bool]:
    """The least squared distance of the other's corners, and whether a side of this box parts the two."""
    x, y, cos, sin = _seen_from(one, other)
    least = math.inf
    for ahead in (-other[4], other[4]):
        for left in (-other[5], other[5]):
            beyond = max(abs(x + ahead * cos - left * sin) - one[4], 0.0)
            beside = max(abs(y + ahead * sin + left * cos) - one[5], 0.0)
            least = min(least, beyond * beyond + beside * beside)
    cos, sin = abs(cos), abs(sin)
    return least, abs(x) > one[4] + other[4] * cos + other[5] * sin or abs(y) > one[5] + other[
        4
    ] * sin + other[5] * cos


@njit(cache=True, error_model="numpy")
def _time_to_touch(one: Box, other: Box, vx: float, vy: float) -> float:
    """At this velocity of the other relative to the one. Boxes touch while they overlap on all four axes."""
    enters, leaves = 0.0, math.inf
    for near, far, sign in ((one, other, 1.0), (other, one, -1.0)):
        x, y, cos, sin = _seen_from(near, far)
        along = x, sign * (vx * near[2] + vy * near[3]), near[4] + far[4] * abs(cos) + far[5] * abs(sin)
        across = y, sign * (vy * near[2] - vx * near[3]), near[5] + far[4] * abs(sin) + far[5] * abs(cos)
        for place, speed, reach in (along, across):
            speed = speed or 1e-12
            first, second = (-reach - place) / speed, (reach - place) / speed
            enters, leaves = max(enters, min(first, second)), min(leaves, max(first, second))
    return enters if enters <= leaves else math.inf


@njit(cache=True, inline="always")
def _seen_from(one: Box, other: Box) -> tuple[float, float, float, float]:
    dx, dy, cos, sin = other[0] - one[0], other[1] - one[1], one[2], one[3]
    return (
        dx * cos + dy * sin,
        dy * cos - dx * sin,
        other[2] * cos + other[3] * sin,
        other[3] * cos - other[2] * sin,
    )


@njit(cache=True)
def _box(start: Samples, end: Samples, share: float, halves: Samples) -> Box:
    heading = start[2] + (share * _turn(start[2], end[2]) if share else 0.0)
    x, y = start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
    return x, y, math.cos(heading), math.sin(heading), halves[0], halves[1]


@njit(cache=True)
def _turn(start: float, end: float) -> float:
    turn = end - start
    return turn if abs(turn) < math.pi else (turn + math.pi) % math.tau - math.pi
