"""What `farm doctor` was asked to check, and that check on this machine."""

import socket
from collections.abc import Iterator
from pathlib import Path

from farm.driving.campaign.loading import load_campaign, simulator_from_flag
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
from farm.driving.simulators.beamng.doctor.node import DEFAULTS, examine, has_home
from farm.driving.simulators.beamng.spec import BeamngSpec


def asked_for(campaign: str | None, simulator: str | None, home: Path | None) -> BeamngSpec | None:
    """The BeamNG options that were given, if any were."""
    loaded = load_campaign(campaign) if campaign else None
    given = simulator_from_flag(simulator) if simulator else loaded and loaded.simulator
    spec = given if isinstance(given, BeamngSpec) else None
    if home:
        spec = (spec or DEFAULTS).model_copy(update={"home": str(home.expanduser().absolute())})
    if spec and loaded:
        for setup in loaded.setups.values():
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
