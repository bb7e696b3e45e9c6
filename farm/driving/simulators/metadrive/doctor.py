"""`farm doctor` for MetaDrive: whether it starts on this machine, and drives as it should."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from importlib.util import find_spec

from farm.core.errors import FarmError
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis, failure
from farm.driving.simulators.metadrive.simulator import MetadriveSimulator
from farm.driving.simulators.metadrive.spec import MetadriveSpec
from farm.driving.simulators.runner import SimulatorRunner
from farm.driving.simulators.spec import SimulatorSpec

_BEND = [(20, 20), (20, 60), (20, 100), (26, 114), (40, 120), (70, 120)]
_ADVICE = "Install MetaDrive into a fresh environment, and name that in python:."


def examine_named(named: Iterable[SimulatorSpec], drive: bool) -> Iterator[Diagnosis]:
    """Check each MetaDrive among these simulators."""
    for spec in named:
        if isinstance(spec, MetadriveSpec):
            yield from _examine(spec, drive)


def examine_unnamed(drive: bool) -> Iterator[Diagnosis]:
    """Check the farm's own MetaDrive. Nobody asked for it, so it need not be there."""
    if find_spec("metadrive"):
        yield from _examine(MetadriveSpec(), drive)
    else:
        advice = "To use it, `farm doctor --simulator metadrive` says how to install it."
        yield Diagnosis("metadrive", "ok", "MetaDrive is not installed, and is optional.", advice)


def _examine(spec: MetadriveSpec, drive: bool) -> Iterator[Diagnosis]:
    with closing(SimulatorRunner(spec)) as runner:
        try:
            spec.check_installed()
            started = time.monotonic()
            runner.start()
            yield Diagnosis(
                "metadrive",
                "ok",
                f"{MetadriveSimulator.version} starts in {time.monotonic() - started:.0f} s.",
            )
            if drive:
                yield from _drive(runner)
        except FarmError as error:
            yield failure("metadrive", error)


def _drive(runner: SimulatorRunner) -> Iterator[Diagnosis]:
    road, slow = Road.from_points(_BEND), Setup(speed_limit_kmh=30)
    easy, hard, again = (runner.test(road, setup) for setup in (slow, Setup(friction=0.3), slow))
    for check, is_sound, detail in (
        ("easy road", easy.outcome == "pass", f"A bend at 30 km/h: {easy.reason}."),
        ("hard road", hard.outcome == "fail", f"The same bend at 70 km/h on snow: {hard.reason}."),
        ("repeatable", easy.trace == again.trace, "A second drive must equal the first, bit for bit."),
    ):
        yield Diagnosis(check, "ok", detail) if is_sound else Diagnosis(check, "fail", detail, _ADVICE)
