"""Driving agents, as a user would write them."""

import math

import numpy as np

from farm import Camera, Controls, Setup


def driven_by(name, **options):
    return Setup(agent=f"{__file__}:{name}", **options)


class LaneKeeper:
    def act(self, state):
        centre = state.road.lane_centre
        nearest = np.hypot(*(centre - (state.x, state.y)).T).argmin()
        x, y = centre[min(nearest + 6, len(centre) - 1)]
        to_the_left = math.remainder(math.atan2(y - state.y, x - state.x) - state.heading_rad, math.tau)
        return Controls(steering=-1.5 * to_the_left, throttle=0.5 if state.speed_mps < 9 else 0.0)


def swerver(state):
    return Controls(steering=-0.3, throttle=0.5)


def parked(state):
    return Controls(brake=1.0)


def broken(state):
    raise RuntimeError("no weights")


def circling(state):
    return Controls(steering=1.0, throttle=0.3)


class FrameChecker(LaneKeeper):
    camera = Camera(width=32, height=16)

    def act(self, state):
        assert (state.frame.shape, state.frame.dtype) == ((16, 32, 3), np.uint8)
        return super().act(state)


class Watcher:
    """Reads its speed from the red of the stand-in's frames."""

    camera = Camera(width=32, height=16)

    def act(self, state):
        red, green, _ = state.frame[0, 0]
        return Controls(throttle=float(green == 200 and red < 5))
