"""Predicts the drive from the road, with a recurrent network that is trained on the run's own traces.

Nothing here assumes how the car leaves its lane: cutting a bend, skidding and drifting are all learnt.
"""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

import farm
from farm_generators.surrogate.drives import Drive
from farm_generators.surrogate.network import Network
from farm_generators.surrogate.shapes import MAX_CURVATURE, STEP_M, Floats, Indices, Shapes

# The model sees the mean curvature between these stations, counted from the car. It sees best nearby.
_LOOKS = (-10, -5, -2, 0, 1, 3, 5, 7, 10, 14, 20)
_MEMORIES_M = (40, 150)  # It also sees the bends behind, summed and fading over these distances.
# The cornering and acceleration in m/s² of a careful driver, a careless one and one who never brakes.
_TEMPERS = ((3.5, 2.0), (8.0, 2.5), (1000.0, 2.0))
_BRAKING_MPS2 = 3.0
_TOP_SPEED_MPS = 40.0

# For each field of a `Drive`: its usual size, how much its errors matter, and its sign in a mirror.
_UNITS = np.array([1, 1 / 8, 150, 100, 5])
_IMPORTANCE = np.array([1, 0.3, 0.5, 0.3, 0.2])
_MIRRORED = np.array([-1, -1, -1, 1, 1])

_RECENT_DRIVES = 400
_DRIVES_PER_UPDATE = 12
_LENGTH_CLASSES = 3
_UPDATES_PER_DRIVE = 4
_EARLY_UPDATES = 100  # The nth drive gets this many more, divided by n + 5.
_RATE = 0.012


class DriverModel:
    """The driver as learnt so far. Learning costs no more with time."""

    def __init__(self, setup: farm.Setup, rng: np.random.Generator) -> None:
        self.is_trained = False
        self._rng = rng
        self._limit_mps = min(setup.speed_limit_mps or _TOP_SPEED_MPS, _TOP_SPEED_MPS)
        self._half_lane_m = setup.lane_width_m / 2
        self._width = self._inputs(np.zeros((1, 1)), np.ones(1, dtype=np.intp)).shape[2]
        self._network = Network(self._width, len(Drive._fields), rng)
        # A row per station, with the inputs, the targets and their importance.
        self._lessons: deque[Floats] = deque(maxlen=2 * _RECENT_DRIVES)
        self._updates_due = 0

    def learn(self, shape: Shapes, drive: Drive) -> None:
        """Take in the drive along one road. It shows in predictions after `refit`."""
        targets = np.column_stack(drive) / _UNITS
        # What matters is the edge of the lane, so stations near it count for more.
        edge = 1 + 3 * np.minimum(np.abs(drive.offset_m) / self._half_lane_m, 1.5) ** 2
        # Most drivers treat left and right much alike. An input marks the mirror image, for those who don't.
        for mirrored in (False, True):
            inputs = self._inputs(shape.curvatures, shape.counts, mirrored)[: len(targets), 0]
            seen = targets * _MIRRORED if mirrored else targets
            self._lessons.append(np.hstack([inputs, seen, edge[:, None] * _IMPORTANCE]))
        self._updates_due += _UPDATES_PER_DRIVE + _EARLY_UPDATES // (len(self._lessons) // 2 + 5)

    def refit(self) -> None:
        """Train on the drives so far, the recent ones most."""
        for done, lessons in enumerate(self._draw_lessons()):
            table = np.zeros((max(map(len, lessons)), len(lessons), lessons[0].shape[1]))
            for column, lesson in enumerate(lessons):
                table[: len(lesson), column] = lesson
            inputs, targets, importance = np.split(table, [self._width, -len(_UNITS)], axis=2)
            rate = _RATE * min(1, 1.5 * (1 - done / self._updates_due))
            self._network.train(inputs, targets, importance / (50 * len(lessons)), rate)
            self.is_trained = True
        self._updates_due = 0

    def predict(self, shapes: Shapes) -> Drive:
        """The expected drives. What lies past a road's end means nothing."""
        predicted = np.zeros((len(_UNITS), *shapes.genes.shape))
        # Roads of like length go together, and few enough to stay in the processor's cache.
        for rows in np.array_split(np.argsort(shapes.counts, kind="stable"), len(shapes) // 64 + 1):
            longest = shapes.counts[rows].max()
            inputs = self._inputs(shapes.curvatures[rows, :longest], shapes.counts[rows])
            predicted[:, rows, :longest] = self._network.predict(inputs).T
        return Drive(*(predicted * _UNITS[:, None, None]))

    def _draw_lessons(self) -> Iterator[list[Floats]]:
        """A few for each update that is due. Those of like length go together, which saves on padding."""
        for _ in range(self._updates_due // _LENGTH_CLASSES):
            ages = len(self._lessons) * self._rng.random(_LENGTH_CLASSES * _DRIVES_PER_UPDATE) ** 1.5
            drawn = sorted((self._lessons[-1 - int(age)] for age in ages), key=len)
            for first in self._rng.permutation(_LENGTH_CLASSES) * _DRIVES_PER_UPDATE:
                yield drawn[first : first + _DRIVES_PER_UPDATE]

    def _inputs(self, curvatures: Floats, counts: Indices, mirrored: bool = False) -> Floats:
        """By station and road: the bends around, rough speeds and forces, and how near the ends are."""
        lane = (curvatures / (1 + self._half_lane_m * curvatures)).T * (-1 if mirrored else 1)
        bends, station = lane / MAX_CURVATURE, np.arange(len(lane))[:, None]
        turned = np.pad(bends, ((1 - _LOOKS[0], _LOOKS[-1]), (0, 0))).cumsum(axis=0)
        at_looks = [(look, turned[look - _LOOKS[0] :][: len(lane)]) for look in _LOOKS]
        eased = np.abs(at_looks[5][1] - at_looks[2][1]) * MAX_CURVATURE / (_LOOKS[5] - _LOOKS[2])
        squares = [self._speed_squared(eased, *temper) / 100 for temper in _TEMPERS]
        fadings = [np.exp(-station * STEP_M / memory_m) for memory_m in _MEMORIES_M]
        channels = [
            *((far - near) / (end - start) for (start, near), (end, far) in pairwise(at_looks)),
            *((bends / fading).cumsum(axis=0) * fading / 10 for fading in fadings),
            *(2 * np.sqrt(square) - 2 for square in squares),
            *(0.6 * square * bends for square in squares[1:]),
            np.exp(-station / 2),
            np.exp(-station / 8),
            np.exp(np.minimum(station - counts, 0) / 6),
            np.array(float(mirrored)),
            np.array(1.0),
        ]
        return np.stack(np.broadcast_arrays(*channels)).transpose(1, 2, 0).copy()

    def _speed_squared(self, sharpness: Floats, cornering: float, speeding: float) -> Floats:
        """The fastest way along each road from rest, within a driver's limits."""
        twice_m = 2 * STEP_M * np.arange(len(sharpness))[:, None]
        allowed = np.minimum(self._limit_mps**2, cornering / (sharpness + 1e-6))
        allowed[0] = 0
        braked = np.minimum.accumulate((allowed + _BRAKING_MPS2 * twice_m)[::-1])[::-1]
        reached = np.minimum.accumulate(braked - (_BRAKING_MPS2 + speeding) * twice_m)
        return np.maximum(reached + speeding * twice_m, 0.01)
