"""From recordings to a profile that knows how good it is."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import NamedTuple

from farm.driving.analysis.calibration.figures import Figures, measure
from farm.driving.analysis.calibration.fit import fit
from farm.driving.analysis.calibration.recording import Recording
from farm.driving.analysis.calibration.split import split
from farm.driving.simulators.builtin.profile import Profile


class Calibration(NamedTuple):
    """A fitted profile, with figures on the recordings kept apart from `before` and `after` the fit."""

    profile: Profile
    before: dict[str, Figures]
    after: dict[str, Figures]


def calibrate(
    recordings: list[Recording], start: Profile, sample: int, rounds: int, tell: Callable[[str], None]
) -> Calibration:
    """Fit to part of the recordings, and measure on the rest. `tell` gets progress and warnings."""
    fitted, apart, mixed = split(recordings)
    tell(f"{len(recordings)} tests, of which {len(apart)} are kept apart")
    for source in mixed:
        tell(f"{source} is a single run, so its last tests are kept apart and its figures may flatter")
    profile = fit(fitted, start.parameters, sample, rounds, tell)
    after = measure(apart, profile)
    notes = {
        "started_from": start.version,
        "sample": sample,
        "rounds": rounds,
        "single_run_sources": mixed,
        "figures_kept_apart": {source: asdict(figures) for source, figures in after.items()},
    }
    return Calibration(replace(profile, notes=profile.notes | notes), measure(apart, start), after)
