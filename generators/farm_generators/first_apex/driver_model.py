"""Predicts the drive from the road, by ridge regression on random features of the curvature nearby.

Nothing here assumes which way the car leaves its lane: cutting a bend and running wide are both learnt.
"""

import numpy as np

import farm
from farm_generators.first_apex.drives import Drive
from farm_generators.surrogate.shapes import MAX_CURVATURE, STEP_M, Floats, Shapes

# Where the model looks, in metres ahead of the car. Its sight is sharpest nearby.
_LOOKS_M = np.array([-46, -34, -25, -18, -12.5, -8, -4, 0, 4, 8, 12.5, 18, 26])
_HERE = 7
# A careful and a careless driver's cornering, acceleration and braking in m/s²; real ones lie around them.
_TEMPERS = ((3.5, 2.0, 3.0), (9.0, 3.5, 3.0))
_CONTEXTS = 2 * len(_TEMPERS) + 2
_TOP_SPEED_MPS = 30.0
_PLACE_STATIONS = 3
_HIDDEN = 160
_RIDGE = 1.0
_MEMORY = 0.997  # The weight that a test keeps with each later one
_CHUNK = 256  # Stations at a time, so that the hidden layer stays in the processor's cache


class DriverModel:
    """The driver as learnt so far. A test adds a sample per station; learning costs no more with time."""

    def __init__(self, setup: farm.Setup, stations: int, rng: np.random.Generator) -> None:
        self._limit_mps = min(setup.speed_limit_mps or _TOP_SPEED_MPS, _TOP_SPEED_MPS)
        self._half_lane_m = setup.lane_width_m / 2
        self._sight = _sight(stations)
        self._mixing = _random_layer(rng)
        # A driver may be worse at some distances from the start than at others.
        away = np.arange(stations)[:, None] - np.arange(0, stations, _PLACE_STATIONS)
        self._places = np.maximum(1 - np.abs(away) / _PLACE_STATIONS, 0)
        size = len(self._mixing) + _HIDDEN + len(_LOOKS_M) + self._places.shape[1]
        self._gram = np.zeros((size, size))
        self._moments = np.zeros((size, len(Drive._fields)))
        self._weights = np.zeros_like(self._moments)

    def learn(self, shape: Shapes, drive: Drive) -> None:
        """Take in the drive along one road. It shows in predictions after `refit`."""
        inputs = self._inputs(shape)[: len(drive.offset_m)]
        features = np.hstack(self._features(inputs, self._places[: len(inputs)]))
        # What matters is the edge of the lane, so samples near it count for more.
        weighted = features.T * (1 + 3 * np.minimum(np.abs(drive.offset_m) / self._half_lane_m, 1.5) ** 2)
        self._gram = _MEMORY * self._gram + weighted @ features
        self._moments = _MEMORY * self._moments + weighted @ np.column_stack(drive)

    def refit(self) -> None:
        """Solve for the weights."""
        ridge = _RIDGE * np.eye(len(self._gram))
        self._weights = np.linalg.solve(self._gram + ridge, self._moments)

    def predict(self, shapes: Shapes) -> Drive:
        """The expected drives, with 0 past each road's end."""
        inputs, stations = self._inputs(shapes), np.nonzero(shapes.on_road)[1]
        rows = np.zeros((len(inputs), len(Drive._fields)))
        for first in range(0, len(inputs), _CHUNK):
            chunk, start = slice(first, first + _CHUNK), 0
            for block in self._features(inputs[chunk], self._places[stations[chunk]]):
                rows[chunk] += block @ self._weights[start : start + block.shape[1]]
                start += block.shape[1]
        predicted = np.zeros((*shapes.genes.shape, rows.shape[1]))
        predicted[shapes.on_road] = rows
        return Drive(*np.moveaxis(predicted, 2, 0))

    def _inputs(self, shapes: Shapes) -> Floats:
        """A row per station on a road: the curvature at each look, then speeds, forces, the ends and 1."""
        curvatures, on_road = shapes.curvatures, shapes.on_road
        road, station = np.nonzero(on_road)
        bends = (curvatures @ self._sight).reshape(*on_road.shape, len(_LOOKS_M))[on_road]
        squares = [self._speed_squared(curvatures, *temper)[on_road] / 100 for temper in _TEMPERS]
        context = [
            *(np.sqrt(square) - 1 for square in squares),
            *(square * bends[:, _HERE] for square in squares),
            np.exp(-station * STEP_M / 15),
            np.exp((station - shapes.counts[road]) * STEP_M / 15),
            np.ones(len(station)),
        ]
        return np.hstack([bends, np.array(context).T])

    def _features(self, inputs: Floats, places: Floats) -> list[Floats]:
        bends, careless_speed = inputs[:, : len(_LOOKS_M)], inputs[:, len(_LOOKS_M) + 1, None]
        hidden = inputs @ self._mixing
        return [inputs, np.abs(hidden, out=hidden), bends * careless_speed, places * bends[:, _HERE, None]]

    def _speed_squared(self, curvatures: Floats, cornering: float, speeding: float, braking: float) -> Floats:
        """The fastest way along each road from rest, within a driver's limits."""
        twice_m = 2 * STEP_M * np.arange(curvatures.shape[1])
        allowed = np.minimum(self._limit_mps**2, cornering / (np.abs(curvatures) + 1e-6))
        allowed[:, 0] = 0
        braked = np.minimum.accumulate((allowed + braking * twice_m)[:, ::-1], axis=1)[:, ::-1]
        reached = np.minimum.accumulate(braked - (braking + speeding) * twice_m, axis=1)
        return np.maximum(reached + speeding * twice_m, 0)


def _sight(stations: int) -> Floats:
    """Turns a road's curvatures into their blurred values at each station's looks, 1 being the sharpest."""
    along_m, blur_m = np.arange(stations) * STEP_M, 0.55 * np.gradient(_LOOKS_M)
    away = (along_m[:, None, None] - along_m[:, None] - _LOOKS_M) / blur_m
    weights = np.exp(-(away**2) / 2) * (np.abs(away) < 4) * STEP_M / (blur_m * np.sqrt(2 * np.pi))
    return (weights / MAX_CURVATURE).reshape(stations, -1)


def _random_layer(rng: np.random.Generator) -> Floats:
    """Hidden units that each attend to one stretch of road, and to a few of the other inputs."""
    looks = np.arange(len(_LOOKS_M))[:, None]
    focus = (looks - rng.normal(_HERE - 0.5, 2.5, _HIDDEN)) / rng.uniform(1, 4, _HIDDEN)
    bends = rng.normal(size=focus.shape) * np.exp(-(focus**2) / 2)
    context = rng.normal(0, 0.6, (_CONTEXTS, _HIDDEN)) * (rng.random((_CONTEXTS, _HIDDEN)) < 0.4)
    layer = np.vstack([bends / np.linalg.norm(bends, axis=0), context, rng.normal(0, 0.5, _HIDDEN)])
    return 0.25 * layer
