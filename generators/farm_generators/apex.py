"""Apex, the farm's own generator. It sees only what any entrant sees; docs/apex.md has the method."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.common import require_count
from farm_generators.surrogate.driver_model import DriverModel
from farm_generators.surrogate.drives import Drive, Poses, read_drive
from farm_generators.surrogate.features import BINS, REACH, observed_features, predicted_features
from farm_generators.surrogate.hazard import Hazard, LaneLimits
from farm_generators.surrogate.novelty import FailureMap, ShortStretches, places_of, strangeness
from farm_generators.surrogate.proposals import Proposals
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes, join, lay_out
from farm_generators.surrogate.tune import T

_ROUNDS = T("ROUNDS", 5)
_ELITE = T("ELITE", 40)
_RECENT_FAILURES = 200
LOG = []


def search(run: farm.Run, batch: int = 6, candidates: int = 1000) -> None:
    """Learns the driver from its traces, and picks roads by their chance of failing in a new way.

    It weighs `candidates` roads for each `batch` that it submits. Raise both for a large pool of simulators.
    """
    require_count("batch", batch, 1)
    require_count("candidates", candidates, 100)
    apex = _Apex(run, T("CAND", candidates) // _ROUNDS)
    apex.test(apex.explore(batch))
    while True:
        apex.test(apex.choose(batch))


class _Forecast(NamedTuple):
    """A row per candidate."""

    shapes: Shapes
    exits: Floats  # The chance of failing at each station
    places: Indices  # Where in the feature map each of those failures would lie
    focus: Indices  # The station whose failure adds most to the worth
    kinds: Indices  # That failure's cell
    bonus: Floats
    factor: Floats
    worth: Floats

    def extended(self, other: "_Forecast") -> "_Forecast":
        columns = map(np.concatenate, zip(self[1:], other[1:], strict=True))
        return _Forecast(join(self.shapes, other.shapes), *columns)

    def best(self, count: int) -> "_Forecast":
        """The best candidate of each of the most promising kinds."""
        order = np.argsort(-self.worth, kind="stable")
        firsts = np.unique(self.kinds[order], return_index=True)[1]
        rows = order[np.sort(firsts)[:count]]
        return _Forecast(self.shapes[rows], *(column[rows] for column in self[1:]))


class _Choice(NamedTuple):
    shape: Shapes
    road: farm.Road


class _Apex:
    """What one run has learnt, and the candidates that it carries from batch to batch."""

    def __init__(self, run: farm.Run, per_round: int) -> None:
        self._run = run
        self._per_round = per_round
        self._proposals = Proposals(run.setup, run.rng)
        self._elite = self._proposals.harsh(_ELITE)
        self._failed, self._failed_at = self._elite[:0], np.empty(0, dtype=np.intp)
        self._submitted: set[bytes] = set()
        self._model = DriverModel(run.setup, run.rng)
        self._trained = False
        self._limits = LaneLimits(run.setup)
        self._hazard = Hazard()
        self._map = FailureMap()
        self._short = ShortStretches()

    def explore(self, count: int) -> list[_Choice]:
        """Valid roads, chosen without the model."""
        chosen: list[_Choice] = []
        draw = self._proposals.harsh
        while len(chosen) < count:
            shape = draw(1)
            road = self._admit(shape)
            chosen += [_Choice(shape, road)] if road else []
            draw = self._proposals.harsh if road else self._proposals.random
        return chosen

    def choose(self, count: int) -> list[_Choice]:
        """The valid candidates of most worth, each aimed away from those before it."""
        forecast = self._propose().best(_ELITE + 10 * count)
        approaches = forecast.shapes.around(forecast.focus, REACH, 0)
        factor, worth, unclaimed = forecast.factor.copy(), forecast.worth.copy(), np.ones((BINS,) * 4)
        bonus = forecast.bonus
        chosen: list[_Choice] = []
        while len(chosen) < count and worth.any():
            best = int(worth.argmax())
            w = worth[best]
            factor[best] = worth[best] = 0
            shape, exits = forecast.shapes[best : best + 1], forecast.exits[best]
            if road := self._admit(shape):
                LOG.append((exits.sum(), w))
                chosen.append(_Choice(shape, road))
                spread = self._map.spread(forecast.places[best], exits)
                unclaimed *= 1 - spread / exits.sum()
                bonus = bonus * (1 - bonus[best] / bonus.max()) if bonus.any() else bonus
                factor *= strangeness(approaches, approaches[[best]])
                worth = factor * (bonus + (forecast.exits * self._map.worth(unclaimed)[forecast.places]).sum(axis=1))
        return chosen + self.explore(count - len(chosen))

    def test(self, batch: list[_Choice]) -> None:
        """Drive the roads together, and learn from them."""
        results = self._run.execute_many([choice.road.points for choice in batch])
        shapes = join(*(choice.shape for choice in batch))
        drives = self._model.predict(shapes)
        excess_m = self._limits.excess(shapes, drives)
        exits = self._hazard.exits(shapes, drives, excess_m)
        features = predicted_features(shapes, drives, self._run.setup.lane_width_m)
        for row, ((shape, road), result) in enumerate(zip(batch, results, strict=True)):
            if self._trained:
                self._map.doubt(self._map.spread(places_of(features[:, row]), exits[row]))
                self._short.doubt(shape, exits[row])
            trace = result.trace
            if trace is None or trace.oob_percentage is None or len(trace) < 2:
                continue
            # A stuck car fails without leaving its lane.
            is_obe = result.outcome == "fail" and (result.max_oob or 0) > self._run.setup.oob_tolerance
            poses = Poses.of(road, trace)
            drive = read_drive(poses, trace, shape.counts[0])
            last = len(drive.offset_m) - 1
            self._model.learn(shape, drive)
            self._limits.learn(shape, poses, trace.oob_percentage)
            if self._trained:
                self._hazard.learn(shape, Drive(*(c[row] for c in drives)), excess_m[row], last + 1, is_obe)
            if is_obe:
                observed = observed_features(road, poses, trace)
                self._map.add(observed)
                self._short.add(shape, last)
                if self._trained:
                    self._map.compare(features[:, row, last], observed)
                self._failed = join(self._failed, shape)[-_RECENT_FAILURES:]
                self._failed_at = np.append(self._failed_at, last)[-_RECENT_FAILURES:]
        self._model.refit()
        self._hazard.refit()
        self._trained = True

    def _propose(self) -> _Forecast:
        """Evolve candidates against the model, from fresh roads, the last elite and real failures."""
        proposals, half = self._proposals, self._per_round // 2
        worths = self._map.worth()
        first = [proposals.random(half), self._elite]
        if len(self._failed):
            first.append(proposals.children(self._failed, self._failed_at, half))
        forecast = self._forecast(join(*first), worths)
        for _ in range(_ROUNDS - 1):
            elite = forecast.best(_ELITE)
            children = proposals.children(elite.shapes, elite.focus, self._per_round)
            forecast = forecast.extended(self._forecast(children, worths))
        self._elite = forecast.best(_ELITE).shapes
        return forecast

    def _forecast(self, shapes: Shapes, worths: Floats) -> _Forecast:
        drive = self._model.predict(shapes)
        exits = self._hazard.exits(shapes, drive, self._limits.excess(shapes, drive))
        features = predicted_features(shapes, drive, self._run.setup.lane_width_m)
        places = places_of(features)
        gains = exits * worths[places]
        focus = gains.argmax(axis=1)
        cells = features[:, np.arange(len(shapes)), focus].clip(0, BINS - 1).astype(np.intp)
        kinds = np.ravel_multi_index(tuple(cells), (BINS,) * 4)
        factor = strangeness(shapes.around(focus, REACH, 0), self._failed.around(self._failed_at, REACH, 0))
        # Otherwise rounding would settle near ties, and a seed give other roads on another processor.
        factor *= self._run.rng.uniform(0.99, 1, len(shapes))
        bonus = self._short.worth(shapes, exits)
        return _Forecast(shapes, exits, places, focus, kinds, bonus, factor, factor * (gains.sum(axis=1) + bonus))

    def _admit(self, shape: Shapes) -> farm.Road | None:
        """The shape's road, unless it is invalid or was submitted before, facing any way."""
        key = np.rint(shape.curvatures[shape.on_road] * 1000).astype(np.int8).tobytes()
        if key in self._submitted:
            return None
        self._submitted.add(key)
        return lay_out(shape, self._run)
