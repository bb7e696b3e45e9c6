"""All that a run has learnt, and what it expects candidate roads to be worth."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.surrogate.driver_model import DriverModel
from farm_generators.surrogate.drives import Drive, Poses, read_drive
from farm_generators.surrogate.features import REACH, Correction, observed_features, predicted_features
from farm_generators.surrogate.hazard import Hazard, LaneLimits
from farm_generators.surrogate.novelty import FailureMap, cells_of, places_of, strangeness
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes, join
from farm_generators.surrogate.sparseness import Sparseness

_RECENT_FAILURES = 200
_SAME_EXIT_STATIONS = 2
# What a unit of sparseness is worth beside an empty cell: added to all failures, or to the new one alone.
_SPARSENESS_OF_ALL = 1.5
_OWN_SPARSENESS = 0.08


class Forecast(NamedTuple):
    """A row per candidate."""

    shapes: Shapes
    exits: Floats  # The chance of failing at each station
    places: Indices  # Where in the feature map each of those failures would lie
    focus: Indices  # The station whose failure adds most to the worth
    bonus: Floats  # For sparseness
    factor: Floats  # Lower for a known approach, and for a road that takes much of the budget
    worth: Floats

    def extended(self, other: "Forecast") -> "Forecast":
        """These candidates and the other's."""
        columns = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return Forecast._make([join(self.shapes, other.shapes), *columns])

    def best(self, count: int) -> "Forecast":
        """The best candidate for each of the most promising cells, in order of worth."""
        order = np.argsort(-self.worth, kind="stable")
        firsts = np.unique(cells_of(self.places[order, self.focus[order]]), return_index=True)[1]
        rows = order[np.sort(firsts)[:count]]
        return Forecast._make(column[rows] for column in self)


class _Prediction(NamedTuple):
    """A row per road and a column per station. The features have a further axis in front."""

    drive: Drive
    excess_m: Floats
    exits: Floats
    raw_features: Floats
    features: Floats


class Surrogate:
    """Stands in for the simulator. `failed` has the recent roads with an OBE, the latest first."""

    def __init__(self, setup: farm.Setup, rng: np.random.Generator, no_roads: Shapes) -> None:
        self.failed, self.failed_at = no_roads, np.empty(0, dtype=np.intp)
        self.map = FailureMap()
        self._setup, self._rng = setup, rng
        self._model = DriverModel(setup, rng)
        self._limits = LaneLimits(setup)
        self._hazard = Hazard(setup.lane_width_m)
        self._correction = Correction()
        self._sparseness = Sparseness(self.failed, self.failed_at)
        self._worth_by_place = self.map.worth()
        self._spent_approaches = np.empty((0, REACH + 1))

    def forecast(self, shapes: Shapes) -> Forecast:
        """What testing each road would be worth: about 1 if it is sure to fill an empty cell."""
        drive, _, exits, _, features = self._predict(shapes)
        places = places_of(features)
        gains = exits * self._worth_by_place[places]
        focus, likeliest = gains.argmax(axis=1), exits.argmax(axis=1)
        is_near = np.abs(np.arange(exits.shape[1]) - likeliest[:, None]) <= _SAME_EXIT_STATIONS
        of_all, own = (exits * is_near).sum(axis=1) * np.array(self._sparseness.gains(shapes, likeliest))
        bonus = _SPARSENESS_OF_ALL * of_all
        factor = strangeness(shapes.around(focus, REACH, 0), self._spent_approaches)
        factor *= np.exp(_OWN_SPARSENESS * own) / self._costs(shapes, drive, exits)
        # Otherwise rounding would settle near ties, and a seed give other roads on another processor.
        factor *= self._rng.uniform(0.99, 1, len(shapes))
        return Forecast(shapes, exits, places, focus, bonus, factor, factor * (gains.sum(axis=1) + bonus))

    def learn(self, shapes: list[Shapes], roads: list[farm.Road], results: list[farm.Result]) -> None:
        """Take in a batch of tests."""
        for shape, road, result in zip(shapes, roads, results, strict=True):
            # Only what was predicted before a test tells how far predictions can be trusted.
            expected = self._predict(shape)
            if self._model.is_trained:
                self.map.doubt(self.map.spread(places_of(expected.features[:, 0]), expected.exits[0]))
            trace = result.trace
            if trace is None or trace.oob_percentage is None:
                # A road that breaks the simulator is no find, and its relatives would be none either.
                self._spend(shape, expected.exits.argmax(axis=1))
                continue
            poses = Poses.of(road, trace)
            drive = read_drive(poses, trace, shape.counts[0])
            self._model.learn(shape, drive)
            self._limits.learn(shape, poses, trace.oob_percentage)
            # A stuck car fails without leaving its lane.
            is_obe = result.outcome == "fail" and (result.max_oob or 0) > self._setup.oob_tolerance
            reached = len(drive.offset_m)
            if self._model.is_trained:
                self._hazard.learn(shape, expected.drive, expected.excess_m, reached, is_obe)
            if is_obe:
                self._learn_failure(shape, reached - 1, observed_features(road, poses, trace), expected)
        self._model.refit()
        self._hazard.refit()
        self._sparseness = Sparseness(self.failed, self.failed_at)
        self._worth_by_place = self.map.worth()

    def _learn_failure(self, shape: Shapes, station: int, features: Floats, expected: _Prediction) -> None:
        self.map.add(features)
        self.failed = join(shape, self.failed)[:_RECENT_FAILURES]
        self.failed_at = np.append(station, self.failed_at)[:_RECENT_FAILURES]
        self._spend(shape, self.failed_at[:1])
        if self._model.is_trained:
            self.map.compare(expected.features[:, 0, station], features)
            raw, excess_m = expected.raw_features[:, 0, station], expected.excess_m[0, station]
            self._correction.learn(raw, excess_m, station, features)

    def _spend(self, shape: Shapes, station: Indices) -> None:
        approach = shape.around(station, REACH, 0)
        self._spent_approaches = np.vstack([approach, self._spent_approaches])[:_RECENT_FAILURES]

    def _predict(self, shapes: Shapes) -> _Prediction:
        drive = self._model.predict(shapes)
        excess_m = self._limits.excess(shapes, drive)
        raw = predicted_features(shapes, drive, self._setup.lane_width_m)
        exits = self._hazard.exits(shapes, drive, excess_m)
        return _Prediction(drive, excess_m, exits, raw, self._correction.apply(raw, excess_m))

    def _costs(self, shapes: Shapes, drive: Drive, exits: Floats) -> Floats:
        """What each test would take of the budget, in tests or in seconds."""
        if self._setup.budget.kind == "tests":
            return np.ones(len(shapes))
        driving = shapes.on_road * (1 - exits.cumsum(axis=1) + exits)
        return self._setup.test_charge_s + (driving * STEP_M / np.maximum(drive.progress_mps, 1)).sum(axis=1)
