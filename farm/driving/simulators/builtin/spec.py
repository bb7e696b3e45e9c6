"""The options of `simulator: {kind: builtin}`."""

from typing import ClassVar, Literal

from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.spec import Ability, SimulatorSpec


class BuiltinSpec(SimulatorSpec):
    """The options of the built-in simulator. `profile` is a file written by `farm calibrate`."""

    shipped_paths: ClassVar[set[str]] = {"profile"}
    # A test's cost is mostly messages and the generator.
    typical_test_s: ClassVar[float] = 0.006
    only_computes: ClassVar[bool] = True

    kind: Literal["builtin"] = "builtin"
    profile: str | None = None

    def build(self, slot: Slot) -> Simulator:
        from farm.driving.simulators.builtin.simulator import BuiltinSimulator

        return BuiltinSimulator(self.profile)

    def abilities(self) -> set[Ability]:
        return {"camera", "friction", "looks", "repeatable"}

    def check_files(self) -> None:
        if self.profile:
            self.build(Slot())
