"""Least squares on traces, and then on traces, `max_oob` and verdicts together."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, least_squares

from farm.driving.analysis.calibration.recording import Recording, Track, by_source
from farm.driving.analysis.calibration.split import shuffled_by_name
from farm.driving.oracle.lane import Lane, car_boxes
from farm.driving.oracle.trace import Samples
from farm.driving.simulators.builtin.course import Course
from farm.driving.simulators.builtin.graph import GRAPHS, Graph, coarsen
from farm.driving.simulators.builtin.parameters import LIMITS, Parameters
from farm.driving.simulators.builtin.profile import Profile

_POINTS_PER_TRACE = 32
# Errors of these sizes count alike; larger ones count less than their squares.
_TRACE_SCALES = np.array([[0.15], [0.4], [20.0]])  # offset in m, speed in m/s, steering in degrees
_MAX_OOB_SCALE = 0.08
_VERDICT_SCALE = 0.08
# Pulls a parameter that the recordings say little about towards where it started.
_ANCHOR_WEIGHT = 6.0
# Slides are rare and sudden, so least squares would smooth them away. What causes them is held harder.
_SLIDING = ("grip_mps2", "most_cornering_g", "most_braking_g", "eagerness_per_aggression")
_ANCHOR_WEIGHTS = _ANCHOR_WEIGHT * np.array([25 if name in _SLIDING else 1 for name in Parameters._fields])
# A source this large without a single pass was filtered, and would only teach the car to fail.
_FAILURES_ONLY = 100
# With fewer failures or passes, their share is mostly chance.
_ENOUGH_OF_EACH = 50
_MOST_STRETCH = 0.15

_LOW, _HIGH = np.array([LIMITS[name] for name in Parameters._fields]).T


class _Case:
    """One recording, ready to be driven again and again."""

    def __init__(self, recording: Recording, graph: Graph) -> None:
        road = recording.road
        self.recording = recording
        self._course = Course(road, recording.setup, coarsen(road.spine, road.lane_width_m, graph))
        self._lane = Lane(road)
        count = recording.along_road.shape[1]
        self._points = np.linspace(0, count - 1, _POINTS_PER_TRACE).round().astype(int)

    def fails(self, parameters: Parameters) -> bool:
        return self._peak(self._course.drive(parameters)) > self.recording.setup.oob_tolerance

    def residuals(self, parameters: Parameters, with_outcome: bool) -> Samples:
        driven = self._course.drive(parameters)
        parts = [np.empty(0)]
        if self.recording.track:
            errors = self.recording.errors(Track(driven[1], driven[2], driven[4], driven[5]))
            scaled = (errors[:, self._points] / _TRACE_SCALES).ravel()
            parts.append(_tempered(np.where(np.isnan(scaled), 0.0, scaled)) / np.sqrt(_POINTS_PER_TRACE))
        if with_outcome:
            parts.append(_tempered(self._outcome_errors(self._peak(driven))))
        return np.concatenate(parts)

    def _peak(self, driven: Samples) -> float:
        """The oracle's `max_oob`, carried on past 1 so that the fit can still tell better from worse."""
        excursions = self._course.excursions(driven)
        worst = int(excursions.argmax())
        x, y, heading = driven[1:4, max(worst - 4, 0) : worst + 5]
        return float(self._lane.oob_share(car_boxes(x, y, heading)).max() + max(excursions[worst] - 1.2, 0))

    def _outcome_errors(self, peak: float) -> Samples:
        tolerance, real = self.recording.setup.oob_tolerance, self.recording.max_oob
        wrong_by = max(tolerance - peak if self.recording.failed else peak - tolerance, 0.0)
        # A recording stops at the tolerance, so it says nothing of how much further the car would go.
        miss = 0.0 if real is None else min(peak, tolerance) - min(real, tolerance)
        return np.array([wrong_by / _VERDICT_SCALE, miss / _MAX_OOB_SCALE])


def fit(
    recordings: list[Recording], start: Parameters, sample: int, rounds: int, tell: Callable[[str], None]
) -> Profile:
    """Fit to at most `sample` tests of each source, each on the kind of road graph that suits its source."""
    sources = by_source(recordings)
    usable = {name: tests for name, tests in sources.items() if not _failures_only(tests)} or sources
    options: dict[str, dict[Graph, list[_Case]]] = {}
    for source, tests in usable.items():
        chosen = sorted(tests, key=lambda test: (not test.track, shuffled_by_name(test.id)))[:sample]
        options[source] = {graph: [_Case(test, graph) for test in chosen] for graph in GRAPHS}

    parameters = start
    for with_outcome in (False, True):
        # Chosen anew for the second stage: far from the right driver, the two graphs look alike.
        graphs = {source: _best_graph(cases, parameters) for source, cases in options.items()}
        cases = [case for source, graph in graphs.items() for case in options[source][graph]]
        if cases := [case for case in cases if with_outcome or case.recording.track]:
            tell(
                f"Fitting to the {'traces and outcomes' if with_outcome else 'traces'} of {len(cases)} tests"
            )
            parameters = _solve(cases, parameters, start, with_outcome, rounds)
    largest = max(usable, key=lambda source: len(usable[source]))
    parameters = _match_failures(usable[largest], graphs[largest], parameters)
    rounded = Parameters(*(float(f"{value:.4g}") for value in parameters))
    return Profile(rounded, {"graph_of_source": graphs}, graphs[largest])


def _match_failures(tests: list[Recording], graph: Graph, parameters: Parameters) -> Parameters:
    """Stretch the look-ahead, which deepens every cut, until as many tests fail as really did.

    Least squares favours the middle of the road, so on its own it gives too few failures.
    """
    failures = sum(test.failed for test in tests)
    if min(failures, len(tests) - failures) < _ENOUGH_OF_EACH:
        return parameters
    cases = [_Case(test, graph) for test in tests]

    def stretched(by: float) -> Parameters:
        longer = parameters._replace(
            look_ahead_m=parameters.look_ahead_m * (1 + by), look_ahead_s=parameters.look_ahead_s * (1 + by)
        )
        return Parameters(*np.clip(longer, _LOW, _HIGH).tolist())

    def excess(by: float) -> int:
        trial = stretched(by)
        return sum(case.fails(trial) for case in cases) - failures

    # A larger gap has another cause, such as another oracle.
    if excess(-_MOST_STRETCH) * excess(_MOST_STRETCH) >= 0:
        return parameters
    return stretched(brentq(excess, -_MOST_STRETCH, _MOST_STRETCH, xtol=1e-3))


def _failures_only(tests: list[Recording]) -> bool:
    return len(tests) >= _FAILURES_ONLY and all(test.failed for test in tests)


def _best_graph(options: dict[Graph, list[_Case]], parameters: Parameters) -> Graph:
    return min(options, key=lambda graph: float((_residuals(options[graph], parameters, True) ** 2).sum()))


def _residuals(cases: list[_Case], parameters: Parameters, with_outcome: bool) -> Samples:
    return np.concatenate([case.residuals(parameters, with_outcome) for case in cases])


def _tempered(errors: Samples) -> Samples:
    """Errors whose squares are the Cauchy loss: a road whose graph we get wrong must not sway the fit."""
    return np.sign(errors) * np.sqrt(np.log1p(errors**2))


def _solve(
    cases: list[_Case], first: Parameters, anchor: Parameters, with_outcome: bool, rounds: int
) -> Parameters:
    def residuals(place: Samples) -> Samples:
        pull = _ANCHOR_WEIGHTS * (place - _place_of(anchor))
        return np.append(_residuals(cases, _parameters_at(place), with_outcome), pull)

    inside = np.clip(_place_of(first), 1.001, 1.999)
    solution = least_squares(residuals, inside, bounds=(1, 2), diff_step=4e-3, ftol=1e-3, max_nfev=rounds + 1)
    return _parameters_at(solution.x)


def _place_of(parameters: Parameters) -> Samples:
    """Each parameter's range is mapped onto 1 to 2, as SciPy sizes its finite differences by the value."""
    return 1 + (np.array(parameters) - _LOW) / (_HIGH - _LOW)


def _parameters_at(place: Samples) -> Parameters:
    return Parameters(*(_LOW + (place - 1) * (_HIGH - _LOW)).tolist())
