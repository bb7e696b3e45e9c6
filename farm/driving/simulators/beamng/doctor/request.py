"""What `farm doctor` was asked to check, and that check on this machine."""

import socket
from collections.abc import Iterable, Iterator
from pathlib import Path

from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
from farm.driving.simulators.beamng.doctor.node import DEFAULTS, examine, has_home
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.spec import SimulatorSpec


def asked_for(given: SimulatorSpec | None, setups: Iterable[Setup], home: Path | None) -> BeamngSpec | None:
    """The BeamNG options that were given, if any were. Raises `InputError` if they can't drive a setup."""
    spec = given if isinstance(given, BeamngSpec) else None
    if home:
        spec = (spec or DEFAULTS).model_copy(update={"home": str(home.expanduser().absolute())})
    if spec:
        for setup in setups:
            spec.check_setup(setup)
    return spec


def on_this_machine(spec: BeamngSpec | None, drive: bool) -> Iterator[tuple[str, Diagnosis]]:
    """Each finding, with the machine's name."""
    node = socket.gethostname()
    if spec is None and not has_home(DEFAULTS, node):
        detail = "No BeamNG.tech was named, so the built-in simulator is what will be used."
        yield node, Diagnosis("simulator", "ok", detail, "To check BeamNG.tech, give --home or set BNG_HOME.")
    else:
        yield from ((node, found) for found in examine(spec or DEFAULTS, node, drive))
