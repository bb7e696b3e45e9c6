"""What `farm doctor` checks: simulators, and the sandbox."""

import socket
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from farm.core.sandbox import trial
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
from farm.driving.simulators.beamng.doctor.node import DEFAULTS, examine, has_home
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.metadrive import doctor as metadrive
from farm.driving.simulators.metadrive.spec import MetadriveSpec
from farm.driving.simulators.spec import SimulatorSpec


class Checkup(NamedTuple):
    """The simulators that were named. Without any, whatever a machine has is checked."""

    beamng: BeamngSpec | None
    named: list[SimulatorSpec]
    drive: bool

    @classmethod
    def of(
        cls, uses: Iterable[tuple[SimulatorSpec, Setup | None]], home: Path | None, drive: bool
    ) -> "Checkup":
        """From each simulator with a setup that it must drive. Raises `InputError` if it can't."""
        named: list[SimulatorSpec] = []
        for spec, setup in uses:
            if setup:
                spec.check_setup(setup)
            if spec not in named:
                named.append(spec)
        given = next((spec for spec in named if isinstance(spec, BeamngSpec)), None)
        if home:
            given = (given or DEFAULTS).model_copy(update={"home": str(home.expanduser().absolute())})
        return cls(given, named, drive)

    @property
    def is_about_beamng(self) -> bool:
        """False where MetaDrive was named and BeamNG.tech was not."""
        return bool(self.beamng) or not any(isinstance(spec, MetadriveSpec) for spec in self.named)

    def of_metadrive(self, node: str) -> Iterator[Diagnosis]:
        """The findings on MetaDrive, on the machine that this runs on."""
        if self.named or self.beamng or has_home(DEFAULTS, node):
            return metadrive.examine_named(self.named, self.drive)
        return metadrive.examine_unnamed(self.drive)

    def on_this_machine(self) -> Iterator[tuple[str, Diagnosis]]:
        """Each finding, with the machine's name."""
        node = socket.gethostname()
        if self.beamng or (self.is_about_beamng and has_home(DEFAULTS, node)):
            yield from ((node, found) for found in examine(self.beamng or DEFAULTS, node, self.drive))
        elif self.is_about_beamng:
            detail = "No BeamNG.tech was named, so the built-in simulator is what will be used."
            advice = "To check BeamNG.tech, give --home or set BNG_HOME."
            yield node, Diagnosis("simulator", "ok", detail, advice)
        yield from ((node, found) for found in self.of_metadrive(node))


def examine_sandbox() -> Diagnosis:
    """Try one on this machine. Only authors' jobs need it, so its lack is no failure."""
    if cause := trial.why_no_sandbox():
        return Diagnosis("sandbox", "warn", f"{cause} So authors' jobs can't run here.", trial.remedy(cause))
    if not trial.has_cgroup():
        return Diagnosis("sandbox", "warn", f"It works. {trial.WITHOUT_CGROUP}", trial.FOR_A_CGROUP)
    return Diagnosis("sandbox", "ok", "It works, and cgroups hold its memory, processes and CPU.")
