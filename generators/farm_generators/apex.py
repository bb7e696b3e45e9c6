"""Apex, the farm's own generator. It sees only what any entrant sees; docs/apex.md has the method."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.common import require_count
from farm_generators.surrogate.driver_model import DriverModel
from farm_generators.surrogate.drives import Drive, Poses, read_drive
from farm_generators.surrogate.features import BINS, REACH, Correction, observed_features, predicted_features
from farm_generators.surrogate.hazard import Hazard, LaneLimits
from farm_generators.surrogate.novelty import FailureMap, places_of, strangeness
from farm_generators.surrogate.proposals import Proposals
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes, join, lay_out
from farm_generators.surrogate.sparseness import Sparseness
from farm_generators.surrogate.tune import T

_ROUNDS = T("ROUNDS", 5)
_ELITE = T("ELITE", 40)
_RECENT_FAILURES = 200
LOG = []
MISS = []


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
        self._elite = self._proposals.harsh(_ELITE, kind=2)
        self._failed, self._failed_at = self._elite[:0], np.empty(0, dtype=np.intp)
        self._submitted: set[bytes] = set()
        self._model = DriverModel(run.setup, run.rng)
        self._trained = False
        self._limits = LaneLimits(run.setup)
        self._hazard = Hazard(run.setup.lane_width_m)
        self._correction = Correction()
        self._map = FailureMap()

    def explore(self, count: int) -> list[_Choice]:
        """Valid roads, chosen without the model."""
        chosen: list[_Choice] = []
        refused = 0
        while len(chosen) < count:
            # A small map may have no room for a harsh road, or for another one.
            shape = self._proposals.harsh(1, len(chosen)) if refused < 10 else self._proposals.random(1)
            if road := self._admit(shape):
                chosen.append(_Choice(shape, road))
            refused = 0 if road else refused + 1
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
        raw = predicted_features(shapes, drives, self._run.setup.lane_width_m)
        features = self._correction.apply(raw, excess_m)
        for row, ((shape, road), result) in enumerate(zip(batch, results, strict=True)):
            if self._trained:
                self._map.doubt(self._map.spread(places_of(features[:, row]), exits[row]))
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
                self._hazard.learn(shape, Drive(*(c[row : row + 1] for c in drives)), excess_m[row : row + 1], last + 1, is_obe)
            if is_obe:
                observed = observed_features(road, poses, trace)
                self._map.add(observed)
                if self._trained:
                    MISS.append([*features[:, row, last], *observed, excess_m[row, last], last, exits[row, last]])
                    self._correction.learn(raw[:, row, last], excess_m[row, last], last, observed)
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
        self._sp = Sparseness(self._failed, self._failed_at)
        first = [proposals.random(half), self._elite]
        if len(self._failed):
            first.append(proposals.children(self._failed[::-1], self._failed_at[::-1], half))
            first.append(proposals.shortened(self._failed, self._failed_at, half // 4))
        forecast = self._forecast(join(*first), worths)
        for _ in range(_ROUNDS - 1):
            elite = forecast.best(_ELITE)
            children = proposals.children(elite.shapes, elite.focus, self._per_round)
            forecast = forecast.extended(self._forecast(children, worths))
        self._elite = forecast.best(_ELITE).shapes
        return forecast

    def _forecast(self, shapes: Shapes, worths: Floats) -> _Forecast:
        drive = self._model.predict(shapes)
        excess_m = self._limits.excess(shapes, drive)
        exits = self._hazard.exits(shapes, drive, excess_m)
        features = self._correction.apply(predicted_features(shapes, drive, self._run.setup.lane_width_m), excess_m)
        places = places_of(features)
        gains = exits * worths[places]
        focus = gains.argmax(axis=1)
        cells = features[:, np.arange(len(shapes)), focus].clip(0, BINS - 1).astype(np.intp)
        kinds = np.ravel_multi_index(tuple(cells), (BINS,) * 4)
        factor = strangeness(shapes.around(focus, REACH, 0), self._failed.around(self._failed_at, REACH, 0))
        # Otherwise rounding would settle near ties, and a seed give other roads on another processor.
        factor *= self._run.rng.uniform(0.99, 1, len(shapes))
        likeliest = exits.argmax(axis=1)
        near = np.abs(np.arange(exits.shape[1]) - likeliest[:, None]) <= 2
        others, own = (exits * near).sum(axis=1) * np.array(self._sp.gains(shapes, likeliest))
        bonus = T("SPW", 0.7) * others
        factor *= np.exp(T("OWN", 0.04) * own)
        return _Forecast(shapes, exits, places, focus, kinds, bonus, factor, factor * (gains.sum(axis=1) + bonus))

    def _admit(self, shape: Shapes) -> farm.Road | None:
        """The shape's road, unless it is invalid or was submitted before, facing any way."""
        key = np.rint(shape.curvatures[shape.on_road] * 1000).astype(np.int8).tobytes()
        if key in self._submitted:
            return None
        self._submitted.add(key)
        return lay_out(shape, self._run)
