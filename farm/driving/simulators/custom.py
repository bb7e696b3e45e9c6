"""The options of `simulator: FILE.py:CLASS`, a simulator that is not installed."""

from collections.abc import Callable
from typing import ClassVar, Self

from pydantic import Field, JsonValue

from farm.core.errors import InputError
from farm.core.user_code.loading import load_object
from farm.core.user_code.reference import check_reference, convert_reference, folders_of
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.base import Simulator, Slot
from farm.driving.simulators.spec import Ability, SimulatorSpec
from farm.engine.campaign.paths import file_name


class CustomSpec(SimulatorSpec):
    """The options of a user's class: `kind` is `FILE.py:CLASS`, and `params` are its keyword arguments."""

    operational: ClassVar[set[str]] = {"cpus", "gpus"}

    params: dict[str, JsonValue] = Field(default_factory=dict)
    """The keyword arguments of your class."""
    cpus: float = Field(0, ge=0)
    """What each instance reserves."""
    gpus: float = Field(0, ge=0)
    """Likewise."""

    def build(self, slot: Slot) -> Simulator:
        simulator_class = load_object(self.kind)
        if not callable(getattr(simulator_class, "drive", None)):
            raise InputError(f"{self.kind}: a simulator is a class with a method drive(road, setup).")
        return simulator_class(**self.params)

    @property
    def label(self) -> str:
        return file_name(self.kind)

    def check_files(self) -> None:
        check_reference(self.kind)

    def abilities(self) -> set[Ability]:
        return set(getattr(load_object(self.kind), "abilities", ()))

    def check_setup(self, setup: Setup) -> None:
        """A bare class is taken to honour `friction` and `look` only if its `abilities` list them."""
        self.check_conditions(setup)

    def resources(self) -> dict[str, float]:
        return {name: amount for name, amount in (("CPU", self.cpus), ("GPU", self.gpus)) if amount}

    def files(self) -> list[str]:
        return folders_of(self.kind)

    def with_shipped_paths(self, convert: Callable[[str], str]) -> Self:
        return self.replacing(kind=convert_reference(self.kind, convert))
