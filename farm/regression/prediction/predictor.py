"""Each road's chance of failing and its expected duration, from the simulator and from labels."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.graph import GRAPHS
from farm.regression.case import Case
from farm.regression.prediction.corners import corners
from farm.regression.prediction.experts import Experts, Floats, Labels
from farm.regression.prediction.geometry import measure_shape
from farm.regression.prediction.learner import Learner, sample_by_outcome, scaling
from farm.regression.prediction.shape import curvature, standard_spine, usable_points
from farm.regression.prediction.simulation import DANGERS, TRAITS, Conditions, Drive, Simulation

_USUAL = Conditions(Setup())
# With their prior probabilities: the generation track's setup first, then SDC-Scissor's and the regression
# tracks'. The tolerance is only a threshold on the drive, so the learner finds it.
_CANDIDATES = {
    _USUAL: 0.9,
    Conditions(Setup(speed_limit_kmh=None)): 0.01,
    Conditions(Setup(aggression=1.2, speed_limit_kmh=120)): 0.01,
} | {
    Conditions(Setup(aggression=aggression, speed_limit_kmh=limit, lane_width_m=width_m), "even"): 0.01
    for aggression, limit in [(0.7, 70), (1.0, 70), (1.5, 50), (1.5, 120)]
    for width_m in (4, 5)
}
# The simulator is a looser fit on the even graph, where a drive costs a quarter as much.
_SECOND_OPINIONS = {
    "merged": [],
    "even": [Conditions(Setup(aggression=1.5, speed_limit_kmh=50, lane_width_m=5), "even")],
}
_NAMED_PRIOR = 10.0
_TRUST_IF_EXPECTED, _TRUST_IF_PICKED = 0.9, 0.03
_SURVEYED_PER_OUTCOME = 100
MAX_LABELS = 6_000
_MIN_DURATIONS = 5
# Without labels, the log-odds of failing rise by 1 for each tenth of the car's width.
_UNLABELLED_SCALE = 0.1


class _Road(NamedTuple):
    points: Points
    spine: Points


class Predictor:
    """Predicts from a road's shape alone, unless `as_placed` lets it use its heading and points as given."""

    def __init__(self, as_placed: bool = False, profile: Path | None = None) -> None:
        self._as_placed = as_placed
        self._simulation = Simulation(profile)
        self.learn([])

    def learn(self, labelled: Sequence[Case], suite: Sequence[Case] = ()) -> None:
        """Replace what was learnt before. Labels of one outcome tell no roads apart.

        Without labels, the setup is the one that the `suite` records.
        """
        if len(labelled) > MAX_LABELS:
            drawn = np.random.default_rng(0).choice(len(labelled), MAX_LABELS, replace=False)
            labelled = [labelled[index] for index in np.sort(drawn)]
        usable = [(case, road) for case in labelled if (road := _road(case.points))]
        cases, roads = [case for case, _ in usable], [road for _, road in usable]
        self._failed = failed = np.array([case.failed for case in cases], dtype=bool)
        named = [
            setup for setup, _ in Counter(case.setup for case in cases or suite if case.setup).most_common(1)
        ]
        telling = 0 < failed.sum() < len(failed)
        self.conditions = Conditions(named[0] if named else Setup(), self._simulation.profile.graph)
        if telling:
            self.conditions = self._likeliest_conditions(roads, failed, named)
        drives = self._drives(roads, self.conditions)
        # Conditions that were picked from many for their fit must not get credit for that fit twice.
        expected = self.conditions.setup in named or self.conditions == _USUAL
        trust = _TRUST_IF_EXPECTED if expected else _TRUST_IF_PICKED
        self._learner = Learner(*self._measures(roads, drives), failed, trust) if telling else None
        self._pace = _pace(
            _driving_s(drives, failed), np.array([case.duration_s for case in cases], dtype=float)
        )

    def predict(self, suite: Sequence[Points]) -> tuple[Floats, Floats]:
        """The chances of failing and the expected seconds. Both are 0 for points that make no road."""
        chances, seconds = np.zeros((2, len(suite)))
        usable = {index: road for index, points in enumerate(suite) if (road := _road(points))}
        if usable:
            rows, roads = list(usable), list(usable.values())
            drives = self._drives(roads, self.conditions)
            if self._learner:
                chances[rows] = self._learner.chances(*self._measures(roads, drives))
            else:
                chances[rows] = 1 / (
                    1 + np.exp((self.conditions.setup.oob_tolerance - drives[:, 0]) / _UNLABELLED_SCALE)
                )
            seconds[rows] = self._pace[0] + self._pace[1] * _driving_s(drives, chances[rows])
        return chances, seconds

    def explain(self) -> str:
        """What the predictions rest on, in a line."""
        labels = f"{len(self._failed):,} labels ({self._failed.sum():,} failing)"
        simulator = f"the built-in simulator ({self.conditions})"
        if self._learner:
            return f"Predicting from {labels} and {simulator}."
        reason = f"the {labels} have only one outcome" if len(self._failed) else "there are no labels"
        return f"Predicting from {simulator} alone, since {reason}."

    def _likeliest_conditions(self, roads: list[_Road], failed: Labels, named: list[Setup]) -> Conditions:
        priors = {Conditions(setup, graph): _NAMED_PRIOR for setup in named for graph in GRAPHS}
        priors = _CANDIDATES | priors
        rows = sample_by_outcome(failed, _SURVEYED_PER_OUTCOME)
        surveyed = [roads[row] for row in rows]
        # A drive's sides count too, since some oracles watch one edge more closely than the other.
        measures = np.hstack([self._drives(surveyed, conditions)[:, DANGERS] for conditions in priors])
        centre, scale = scaling(measures)
        evidence = Experts.fit((measures - centre) / scale, failed[rows]).log_evidence.reshape(
            len(priors), -1
        )
        return list(priors)[np.argmax(evidence.max(axis=1) + np.log(list(priors.values())))]

    def _measures(self, roads: list[_Road], drives: Floats) -> tuple[Floats, Floats]:
        dangers, traits = zip(*(measure_shape(curvature(road.spine)) for road in roads), strict=True)
        others = [self._drives(roads, other) for other in _SECOND_OPINIONS[self.conditions.graph]]
        return np.hstack([drives[:, DANGERS], dangers]), np.hstack([drives[:, TRAITS], *others, traits])

    def _drives(self, roads: list[_Road], conditions: Conditions) -> Floats:
        if self._as_placed:
            drives = [self._simulation.as_placed(road.points, conditions) for road in roads]
        else:
            drives = [self._simulation.of_shape(road.spine, conditions) for road in roads]
        return np.array(drives).reshape(-1, len(Drive._fields))


def _road(points: Points) -> _Road | None:
    usable = usable_points(points)
    if usable is None:
        return None
    meant = usable_points(corners(usable))
    return _Road(usable, standard_spine(usable if meant is None else meant))


def _driving_s(drives: Floats, chances: Floats | Labels) -> Floats:
    """A test that fails ends there, which is taken to be at the drive's worst moment."""
    to_worst_s, to_goal_s = drives[:, -2:].T
    return to_goal_s + chances * (to_worst_s - to_goal_s)


def _pace(simulated_s: Floats, recorded_s: Floats) -> Floats:
    """The seconds that a recorded test takes at the least, and those that it takes per simulated second."""
    known = recorded_s > 0
    if known.sum() < _MIN_DURATIONS:
        return np.array([0.0, 1.0])
    from scipy.optimize import nnls

    return nnls(np.column_stack([np.ones(known.sum()), simulated_s[known]]), recorded_s[known])[0]
