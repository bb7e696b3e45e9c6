"""The options of `simulator: {kind: metadrive}`."""

from pkgutil import resolve_name
from typing import ClassVar, Literal

from pydantic import ByteSize, Field

from farm.core.errors import InputError
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.metadrive.release import check_importable
from farm.driving.simulators.spec import Ability, SimulatorSpec
from farm.engine.campaign.section import Deadline


class MetadriveSpec(SimulatorSpec):
    """The options of MetaDrive. `python` is an interpreter that has it, where the farm's own has not."""

    installed_paths: ClassVar[set[str]] = {"python"}
    operational: ClassVar[set[str]] = {"launch_timeout", "reply_timeout", "recycle_after", "recycle_memory"}
    typical_test_s: ClassVar[float] = 0.2
    only_computes: ClassVar[bool] = True

    kind: Literal["metadrive"] = "metadrive"
    python: str | None = None
    """An interpreter that has MetaDrive, or the folder of its environment."""
    launch_timeout: Deadline = 120.0
    """Seconds for its start."""
    reply_timeout: Deadline = 30.0
    """Seconds for each step."""
    recycle_after: int = Field(10_000, ge=1)
    """A process is replaced after this many tests."""
    recycle_memory: ByteSize | None = None
    """Or once it holds this much memory."""

    def build(self, slot: Slot) -> Simulator:
        return resolve_name("farm.driving.simulators.metadrive.simulator:MetadriveSimulator")(self)

    def abilities(self) -> set[Ability]:
        return {"camera", "friction", "looks", "repeatable"}

    @property
    def start_timeout(self) -> float:
        return max(super().start_timeout, 2 * self.launch_timeout)

    def check_installed(self) -> None:
        """Another Python is left to the nodes, which may be the only ones to have it."""
        if not self.python:
            check_importable()

    def check_setup(self, setup: Setup) -> None:
        super().check_setup(setup)
        if not setup.agent and setup.aggression != Setup().aggression:
            raise InputError(
                f"MetaDrive's driver can't honour aggression: {setup.aggression:g}. "
                "Leave the key out, and vary speed_limit_kmh or friction."
            )
