"""The first apex's loop: learn from a batch, evolve candidates against the model, and choose the next."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.common import require_count
from farm_generators.first_apex.driver_model import DriverModel
from farm_generators.first_apex.drives import Drive, carried_on, read_drive
from farm_generators.first_apex.hazard import Hazard, LaneLimits
from farm_generators.first_apex.novelty import FailureMap, Prospects, describe, unlike
from farm_generators.first_apex.proposals import keeps_clear, random_shapes, station_count, vary
from farm_generators.first_apex.residuals import Residuals
from farm_generators.surrogate.shapes import Floats, Indices, Shapes, join, lay_out

_ROUNDS = 4
_ELITE = 60
_RECENT_FAILURES = 200


def search(run: farm.Run, batch: int = 6, candidates: int = 1000) -> None:
    """Learns the driver from its traces, and picks roads by their chance of failing in a new way.

    It weighs `candidates` roads for each `batch` that it submits. Raise both for a large pool of simulators.
    """
    require_count("batch", batch, 1)
    require_count("candidates", candidates, 100)
    apex = _Apex(run, candidates // _ROUNDS)
    apex.test(apex.explore(batch))
    while True:
        apex.test(apex.choose(batch))


class _Forecast(NamedTuple):
    """A row per candidate."""

    shapes: Shapes
    excess_m: Floats
    worth: Floats
    prospects: Prospects

    def extended(self, other: "_Forecast") -> "_Forecast":
        return _Forecast(
            join(self.shapes, other.shapes),
            np.concatenate([self.excess_m, other.excess_m]),
            np.concatenate([self.worth, other.worth]),
            Prospects._make(map(np.concatenate, zip(self.prospects, other.prospects, strict=True))),
        )

    def elite(self) -> Indices:
        """The best candidate of each of the most promising kinds."""
        order = np.argsort(-self.worth, kind="stable")
        firsts = np.unique(self.prospects.kinds()[order], return_index=True)[1]
        return np.sort(order[np.sort(firsts)[:_ELITE]])


class _Choice(NamedTuple):
    shape: Shapes
    road: farm.Road
    # What was predicted; None for a road drawn at random.
    excess_m: Floats | None = None
    spread: Floats | None = None


class _Apex:
    """What one run has learnt, and the candidates that it carries from batch to batch."""

    def __init__(self, run: farm.Run, per_round: int) -> None:
        self._run = run
        self._per_round = per_round
        self._stations = station_count(run.setup.map_size)
        self._elite = self._random(_ELITE)
        self._failed = self._elite[:0]
        self._submitted: set[bytes] = set()
        self._model = DriverModel(run.setup, self._stations, run.rng)
        self._limits = LaneLimits(run.setup)
        self._hazard = Hazard()
        self._residuals = Residuals(self._elite[:0])
        self._map = FailureMap()

    def explore(self, count: int) -> list[_Choice]:
        """Valid roads at random."""
        chosen: list[_Choice] = []
        while len(chosen) < count:
            shape = self._random(1)
            if road := self._admit(shape):
                chosen.append(_Choice(shape, road))
        return chosen

    def choose(self, count: int) -> list[_Choice]:
        """The valid candidates of most worth, each aimed away from those before it."""
        forecast = self._propose()
        worth = forecast.worth.copy()
        chosen: list[_Choice] = []
        while len(chosen) < count and worth.any():
            best = int(worth.argmax())
            worth[best] = 0
            shape = forecast.shapes[best : best + 1]
            if road := self._admit(shape):
                chosen.append(_Choice(shape, road, forecast.excess_m[best], forecast.prospects.spread(best)))
                self._map.note_attempt(forecast.prospects.extents[best])
                worth *= unlike(forecast.prospects, best)
        return chosen + self.explore(count - len(chosen))

    def test(self, batch: list[_Choice]) -> None:
        """Drive the roads together, and learn from each that has a trace."""
        results = self._run.execute_many([choice.road.points for choice in batch])
        drives = [self._learn(choice, result) for choice, result in zip(batch, results, strict=True)]
        self._model.refit()
        self._hazard.refit()
        for choice, drive in zip(batch, drives, strict=True):
            predicted = self._model.predict(choice.shape)
            # A road that breaks the simulator is no find, so its relatives should look harmless.
            harmless = Drive(0 * predicted.offset_m[0], predicted.steering_deg[0], predicted.progress_mps[0])
            self._residuals.add(choice.shape, drive or harmless, predicted)

    def _learn(self, choice: _Choice, result: farm.Result) -> Drive | None:
        setup, trace = self._run.setup, result.trace
        if trace is None or trace.oob_percentage is None or not len(trace):
            return None
        # A stuck car fails without leaving its lane.
        is_obe = result.outcome == "fail" and (result.max_oob or 0) > setup.oob_tolerance
        drive, offsets_m = read_drive(choice.road, trace)
        if choice.excess_m is not None:
            self._hazard.learn(choice.excess_m, len(drive.offset_m), is_obe)
        self._limits.learn(offsets_m, trace.oob_percentage)
        if is_obe and choice.spread is not None:
            self._map.doubt(choice.spread)
        if is_obe:
            as_row, exits = Drive(*map(np.atleast_2d, drive)), np.array([len(drive.offset_m) - 1])
            self._map.add(describe(choice.shape, as_row, exits, setup.lane_width_m))
            self._failed = join(self._failed, choice.shape)[-_RECENT_FAILURES:]
            drive = carried_on(drive, choice.shape.counts[0])
        self._model.learn(choice.shape, drive)
        return drive

    def _propose(self) -> _Forecast:
        """Evolve candidates against the model, from fresh roads, the last elite and real failures."""
        rng, half = self._run.rng, self._per_round // 2
        relatives = vary(self._failed if len(self._failed) else self._elite, rng, half)
        forecast = self._forecast(join(self._random(half), relatives, self._elite))
        for _ in range(_ROUNDS - 1):
            children = vary(forecast.shapes[forecast.elite()], rng, self._per_round)
            forecast = forecast.extended(self._forecast(children))
        self._elite = forecast.shapes[forecast.elite()]
        return forecast

    def _forecast(self, shapes: Shapes) -> _Forecast:
        lane_width_m = self._run.setup.lane_width_m
        shapes = shapes[np.flatnonzero(keeps_clear(shapes, lane_width_m))]
        drive = self._residuals.correct(shapes, self._model.predict(shapes))
        excess_m = self._limits.excess(shapes, drive.offset_m)
        chance, exits = self._hazard.outlook(excess_m)
        prospects = [Prospects.of(describe(shapes, drive, row, lane_width_m)) for row in exits]
        worth = chance * np.mean([self._map.worth(prospect) for prospect in prospects], axis=0)
        # Otherwise rounding would settle near ties, and a seed give other roads on another processor.
        worth *= self._run.rng.uniform(0.99, 1, len(worth))
        return _Forecast(shapes, excess_m, worth, Prospects.either(prospects))

    def _random(self, count: int) -> Shapes:
        return random_shapes(self._run.rng, count, self._stations)

    def _admit(self, shape: Shapes) -> farm.Road | None:
        """The shape's road, unless it is invalid or was submitted before, facing any way."""
        key = np.rint(shape.curvatures[shape.on_road] * 1000).astype(np.int8).tobytes()
        if key in self._submitted:
            return None
        self._submitted.add(key)
        return lay_out(shape, self._run)
