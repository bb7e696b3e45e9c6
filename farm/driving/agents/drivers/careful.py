"""The "competent and careful human driver" of UN Regulation 157, Annex 4, Appendix 3.

It notices a danger, takes its foot off the pedal, and then brakes as hard as it must, up to the regulation's
limit. Where that leaves room, it follows.
"""

import math
from typing import Any

from numba import njit

NOTICES_AFTER_M = 1.095
FULL_BRAKING_MPS2 = 0.774 * 9.81
_WANDERING_M = 0.375
_HARD_BRAKING_MPS2, _NOTICES_BRAKING_S = 5.0, 0.4
_REACTION_S, _FOOT_OFF_MPS2, _JERK_MPS3 = 0.75, 0.4, 12.65
# The regulation leaves these open: where it stops, when it begins and ceases to brake, and when it speeds up.
_STANDING_GAP_M, _BEGINS_MPS2, _CEASES_MPS2, _RESERVE, _FREE_HEADWAY_S = 2.0, 1.0, 0.2, 1.1, 2.0
_BRUSHING_M, _DRIFTING_MPS = 0.2, 0.02


@njit(cache=True, error_model="numpy")
def careful_acceleration(
    tracks: Any, t: float, dt: float, speed: float, free: float, last: float, notices_after_m: float
) -> float:
    """The acceleration for the next `dt`.

    `free` is that on an empty road, and `last` that of the step before.
    """
    hidden_from, revealed_at = math.inf, t
    for k in range(len(tracks)):
        track = tracks[k]
        if track.is_seen and track.was_in_path and track.ahead > 0:
            moved = abs(track.left - track.first_left) - _WANDERING_M
            if moved < 0:
                hidden_from = min(hidden_from, track.ahead)
            else:
                revealed_at = min(revealed_at, t - min(moved / abs(track.drift), dt))
    wanted = free
    for k in range(len(tracks)):
        track = tracks[k]
        if not (track.is_seen and 0 < track.ahead <= hidden_from):
            continue
        _notice(track, t, dt, revealed_at, notices_after_m, last < -_HARD_BRAKING_MPS2 / 2)
        is_coming = track.drift * track.left < 0 and abs(track.drift) > _DRIFTING_MPS
        if math.isnan(track.noticed_at) or not (is_coming or track.aside < _BRUSHING_M):
            continue
        # Taken in the middle of the coming step, so that the step's length hardly matters.
        braking_for_s = t + dt / 2 - track.noticed_at - _REACTION_S
        if braking_for_s < -_REACTION_S:
            continue
        able = min(_FOOT_OFF_MPS2 + _JERK_MPS3 * max(braking_for_s, 0.0), max(-last, 0.0) + _JERK_MPS3 * dt)
        if track.gap < 2 * _STANDING_GAP_M + _FREE_HEADWAY_S * speed:
            wanted = min(wanted, max(track.speed - speed, -min(_BEGINS_MPS2, able)))
        needed = _needed_braking(track, speed)
        if needed > (_CEASES_MPS2 if last < -_CEASES_MPS2 else _BEGINS_MPS2):
            wanted = min(wanted, -min(_RESERVE * needed, able))
    return wanted


@njit(cache=True, error_model="numpy")
def _notice(track: Any, t: float, dt: float, revealed_at: float, after_m: float, is_braking: bool) -> None:
    if math.isnan(track.noticed_at):
        moved = track.furthest - abs(track.left) - after_m
        if track.was_in_path:
            track.noticed_at = revealed_at
        elif moved >= 0:
            track.noticed_at = t - min(moved / max(abs(track.drift), 1e-9), dt)
        elif track.aside < 0 and abs(track.drift) < _DRIFTING_MPS:
            track.noticed_at = t
    elif track.braking > _HARD_BRAKING_MPS2 + 1e-6 and track.brakes_hard != 1 and not is_braking:
        track.noticed_at = t - dt + _NOTICES_BRAKING_S
    track.brakes_hard = track.braking > _HARD_BRAKING_MPS2 + 1e-6


@njit(cache=True, error_model="numpy")
def _needed_braking(track: Any, speed: float) -> float:
    """The steady braking that keeps the standing gap, if the other goes on braking as it does."""
    room, closing = max(track.gap - _STANDING_GAP_M, 1e-3), speed - track.speed
    needed = max(closing, 0.0) ** 2 / (2 * room)
    if track.braking < 0.1 or track.speed <= 0:
        return needed
    if closing > 0 and 2 * room / closing < track.speed / track.braking:
        return needed + track.braking
    return speed**2 / (2 * room + track.speed**2 / track.braking)
