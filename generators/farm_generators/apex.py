"""Apex, the farm's own generator. It sees only what any entrant sees; docs/apex.md has the method."""

from typing import NamedTuple

import numpy as np

import farm
from farm_generators.common import require_count
from farm_generators.surrogate.features import REACH
from farm_generators.surrogate.forecast import Forecast, Surrogate
from farm_generators.surrogate.novelty import strangeness
from farm_generators.surrogate.proposals import Proposals
from farm_generators.surrogate.shapes import Floats, Shapes, join, lay_out

_ROUNDS = 5
_ELITE = 40
_FINALISTS_PER_ROAD = 10
_HARSH_TRIES = 10
_DRY_TESTS = 6  # After so many tests without a failure, every third road is drawn at random.


def search(run: farm.Run, batch: int = 6, candidates: int = 1000) -> None:
    """Learns the driver from its traces, and picks roads by their chance of failing in a new way.

    It weighs `candidates` roads for each `batch` that it submits. Raise both for a large pool of simulators.
    """
    require_count("batch", batch, 1)
    require_count("candidates", candidates, 100)
    apex = _Apex(run, candidates // _ROUNDS)
    apex.test(apex.opening(batch))
    while True:
        apex.test(apex.choose(batch))


class _Choice(NamedTuple):
    shape: Shapes
    road: farm.Road


class _Apex:
    """One run's search: its surrogate, and the candidates that it carries from batch to batch."""

    def __init__(self, run: farm.Run, per_round: int) -> None:
        self._run = run
        self._per_round = per_round
        self._proposals = Proposals(run.setup, run.rng)
        self._elite = self._proposals.harsh(_ELITE, kind=2)
        self._surrogate = Surrogate(run.setup, run.rng, self._elite[:0])
        self._submitted: set[bytes] = set()
        self._tests_since_failure = 0

    def opening(self, count: int) -> list[_Choice]:
        """Roads that are hard on any driver, or random ones where the map has no room for those."""
        chosen: list[_Choice] = []
        for kind in range(count):
            tries = (self._admit(self._proposals.harsh(1, kind)) for _ in range(_HARSH_TRIES))
            chosen.append(next(filter(None, tries), None) or self._random())
        return chosen

    def choose(self, count: int) -> list[_Choice]:
        """The next batch. While nothing fails, the model may be looking in the wrong place."""
        dry = np.arange(count) + self._tests_since_failure
        blind = np.count_nonzero(dry % 3 == 0) if self._tests_since_failure >= _DRY_TESTS else 0
        chosen = self._pick(self._propose().best(_ELITE + _FINALISTS_PER_ROAD * count), count - int(blind))
        return chosen + [self._random() for _ in range(count - len(chosen))]

    def test(self, batch: list[_Choice]) -> None:
        """Drive the roads together, and learn from them."""
        shapes, roads = [choice.shape for choice in batch], [choice.road for choice in batch]
        results = self._run.execute_many([road.points for road in roads])
        self._surrogate.learn(shapes, roads, results)
        for result in results:
            self._tests_since_failure = 0 if result.outcome == "fail" else self._tests_since_failure + 1

    def _propose(self) -> Forecast:
        """Evolve candidates against the surrogate, from fresh roads, the last elite and real failures."""
        proposals, surrogate, half = self._proposals, self._surrogate, self._per_round // 2
        first = [proposals.random(half), self._elite]
        if len(surrogate.failed):
            first.append(proposals.children(surrogate.failed, surrogate.failed_at, half))
            first.append(proposals.shortened(surrogate.failed, surrogate.failed_at, half // 4))
        forecast = surrogate.forecast(join(*first))
        for _ in range(_ROUNDS - 1):
            elite = forecast.best(_ELITE)
            children = proposals.children(elite.shapes, elite.focus, self._per_round)
            forecast = forecast.extended(surrogate.forecast(children))
        self._elite = forecast.best(_ELITE).shapes
        return forecast

    def _pick(self, forecast: Forecast, count: int) -> list[_Choice]:
        """Up to `count` valid candidates of most worth, each aimed away from those before it."""
        failure_map, approaches = self._surrogate.map, forecast.shapes.around(forecast.focus, REACH, 0)
        bonus, factor, worth = forecast.bonus.copy(), forecast.factor.copy(), forecast.worth.copy()
        unclaimed: Floats | float = 1.0
        chosen: list[_Choice] = []
        while len(chosen) < count and worth.any():
            best = int(worth.argmax())
            factor[best] = worth[best] = 0
            if choice := self._admit(forecast.shapes[best : best + 1]):
                chosen.append(choice)
                exits = forecast.exits[best]
                unclaimed *= 1 - failure_map.spread(forecast.places[best], exits / exits.sum())
                bonus *= 1 - bonus[best] / (bonus.max() or 1)
                factor *= strangeness(approaches, approaches[[best]])
                gains = forecast.exits * failure_map.worth(unclaimed)[forecast.places]
                worth = factor * (gains.sum(axis=1) + bonus)
        return chosen

    def _random(self) -> _Choice:
        while True:
            if choice := self._admit(self._proposals.random(1)):
                return choice

    def _admit(self, shape: Shapes) -> _Choice | None:
        """The shape with its road, unless that is invalid or was submitted before, facing any way."""
        key = np.rint(shape.curvatures[shape.on_road] * 1000).astype(np.int8).tobytes()
        if key in self._submitted:
            return None
        self._submitted.add(key)
        road = lay_out(shape, self._run)
        return _Choice(shape, road) if road else None
