"""The options of `simulator: {kind: builtin}`."""

from typing import TYPE_CHECKING, Any, ClassVar, Literal

from pydantic import Field, field_validator

from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.builtin.named import DEFAULT_NAME, INFERRED, INFERRED_NAME, profile_name
from farm.driving.simulators.spec import Ability, SimulatorSpec
from farm.engine.campaign.section import normal_key

if TYPE_CHECKING:
    from farm.driving.simulators.builtin.profile import Profile


class BuiltinSpec(SimulatorSpec):
    """The options of the built-in simulator.

    `profile` is a name, or a file written by `farm calibrate`. `overrides` replaces some of its values.
    """

    shipped_paths: ClassVar[set[str]] = {"profile"}
    # A test's cost is mostly messages and the generator.
    typical_test_s: ClassVar[float] = 0.002
    only_computes: ClassVar[bool] = True

    kind: Literal["builtin"] = "builtin"
    profile: str | None = None
    overrides: dict[str, Any] = Field(default_factory=dict)

    @field_validator("profile")
    @classmethod
    def _plain_name(cls, given: str | None) -> str | None:
        return profile_name(given) or given

    @field_validator("overrides")
    @classmethod
    def _check_overrides(cls, given: dict[str, Any]) -> dict[str, Any]:
        from farm.driving.simulators.builtin.profile import load_profile

        values = {normal_key(name): value for name, value in given.items()}
        load_profile().overridden(values)
        return {name: value if name == "graph" else float(value) for name, value in sorted(values.items())}

    def load_profile(self) -> "Profile":
        """The profile with its overrides. Raises `InputError`."""
        from farm.driving.simulators.builtin.profile import load_profile

        return load_profile(self.profile).overridden(self.overrides)

    def build(self, slot: Slot) -> Simulator:
        from farm.driving.simulators.builtin.simulator import BuiltinSimulator

        return BuiltinSimulator(self.load_profile())

    def abilities(self) -> set[Ability]:
        return {"camera", "friction", "looks", "repeatable"}

    def check_files(self) -> None:
        if self.profile:
            self.load_profile()

    def cautions(self) -> list[str]:
        return [f"The profile {INFERRED_NAME} is {INFERRED}."] if self.profile == INFERRED_NAME else []

    def deciding_options(self) -> dict[str, Any]:
        options = super().deciding_options()
        return options | {"profile": None} if self.profile == DEFAULT_NAME else options

    def portable_options(self, only_given: bool = False) -> dict[str, Any]:
        options = super().portable_options(only_given)
        return options | {"profile": INFERRED_NAME} if self.profile == INFERRED_NAME else options

    def _paths(self, options: set[str]) -> dict[str, str]:
        """A profile's name is no file to ship."""
        return {key: path for key, path in super()._paths(options).items() if not profile_name(path)}
