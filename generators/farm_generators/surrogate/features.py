"""The competition's features of the 60 m around an exit, which place a failure in the report's map.

They are how far the road turns, its sharpest curvature, the deviation of the steering and the mean lateral
position. All are counted in bins here.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d

import farm
from farm_generators.surrogate.drives import Drive, Poses, steering_of
from farm_generators.surrogate.shapes import STEP_M, Floats, Indices, Shapes

BINS = 10
REACH = 12  # In stations, either way from the exit

_LOW = np.array([0, 0, 0, -1])
_BIN_WIDTHS = (np.array([240, 0.07, 160, 2]) - _LOW) / BINS
_RIDGE = np.array([2, 0.5, 3, 40])  # For each of the `_clues`
_MEMORY = 0.98  # The weight that a failure keeps with each later one
_KINK = 1.05  # The report adds a sample at the exit, which makes a bend there look so much sharper.


def predicted_features(shapes: Shapes, drive: Drive, lane_width_m: float) -> Floats:
    """By feature, road and station: the failure that these drives would be, if they ended there."""
    heading_deg = np.degrees(STEP_M * (shapes.curvatures.cumsum(axis=1) - shapes.curvatures))
    most, least = (
        extreme(heading_deg, 2 * REACH + 1, mode="nearest")
        for extreme in (maximum_filter1d, minimum_filter1d)
    )
    time = 1 / np.maximum(drive.progress_mps, 1.5)
    time[:, 0] = 1e-3  # The car starts at this station's end.
    total = _sum_behind(time) + 1e-6
    steering, square, offset_m = (
        _sum_behind(time * values) / total
        for values in (
            drive.steering_deg,
            drive.steering_deg**2 + drive.jitter_deg**2,
            np.abs(drive.offset_m),
        )
    )
    sharpness = np.abs(shapes.curvatures)
    features = [
        most - least,
        np.maximum(maximum_filter1d(sharpness, 2 * REACH, mode="constant"), _KINK * sharpness),
        np.sqrt(np.maximum(square - steering**2, 0)),
        lane_width_m / 2 - offset_m,
    ]
    return (np.array(features) - _LOW[:, None, None]) / _BIN_WIDTHS[:, None, None]


def observed_features(road: farm.Road, poses: Poses, trace: farm.Trace) -> Floats:
    """The features of the failure that ended a trace."""
    exit_m, reach_m = poses.along_m[-1], REACH * STEP_M
    line = (road.spine @ [1, 1j])[np.abs(np.linspace(0, road.length_m, len(road.spine)) - exit_m) < reach_m]
    turn_deg = np.degrees(np.ptp(np.unwrap(np.angle(np.diff(line)))))
    line = _with_projection(line, complex(trace.x[-1], trace.y[-1]))
    chords = line[2:] - line[:-2]
    curvatures = 2 * np.sin(np.angle(chords[2:] / chords[:-2])) / np.abs(chords[2:] + chords[:-2])
    behind = poses.along_m >= exit_m - reach_m - 0.5
    behind[-1] = behind.sum() == 1
    features = [
        turn_deg,
        np.abs(curvatures).max(),
        steering_of(trace)[behind].std(),
        road.lane_width_m / 2 - np.abs(poses.offset_m[behind]).mean(),
    ]
    return (np.array(features) - _LOW) / _BIN_WIDTHS


class Correction:
    """How real failures differ from their predicted features, by ridge regression.

    A car that fails where it was expected to hold its lane has strayed further, and steered more.
    """

    def __init__(self) -> None:
        self._grams = np.zeros((len(_LOW), len(_RIDGE), len(_RIDGE)))
        self._moments = np.zeros((len(_LOW), len(_RIDGE), 1))

    def learn(self, predicted: Floats, excess_m: float, station: int, observed: Floats) -> None:
        """Take in one failure, with the features and the excess that were predicted at its exit."""
        inputs = np.array([np.broadcast_arrays(*_clues(own, excess_m, station)) for own in predicted])[
            ..., None
        ]
        misses = observed.clip(-1, BINS + 1) - predicted.clip(-1, BINS + 1)
        self._grams = _MEMORY * self._grams + inputs * inputs.transpose(0, 2, 1)
        self._moments = _MEMORY * self._moments + inputs * misses[:, None, None]

    def apply(self, predicted: Floats, excess_m: Floats) -> Floats:
        """Features by road and station, corrected."""
        weights = np.linalg.solve(self._grams + np.diag(_RIDGE), self._moments)[..., 0]
        stations = np.arange(excess_m.shape[1])
        return np.array(
            [
                own.clip(-1, BINS + 1) + sum(map(np.multiply, row, _clues(own, excess_m, stations)))
                for own, row in zip(predicted, weights, strict=True)
            ]
        )


def _clues(feature: Floats, excess_m: Floats | float, station: Indices | int) -> list[Floats]:
    return [
        np.ones(()),
        np.exp(-np.asarray(station) / 8),
        np.clip(excess_m, -2, 2),
        feature.clip(-1, BINS + 1) - BINS / 2,
    ]


def _with_projection(line: NDArray[np.complex128], car: complex) -> NDArray[np.complex128]:
    """The line with one more sample, at the point nearest to the car."""
    steps = np.diff(line)
    feet = line[:-1] + steps * ((car - line[:-1]) / steps).real.clip(0, 1)
    nearest = np.abs(feet - car).argmin()
    return np.insert(line, nearest + 1, feet[nearest])


def _sum_behind(values: Floats) -> Floats:
    totals = values.cumsum(axis=1) - values
    totals[:, REACH:] -= totals[:, :-REACH].copy()
    return totals
