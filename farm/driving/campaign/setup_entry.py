"""A setup as a campaign file gives it: perhaps with a simulator of its own, or as a grid of several."""

from itertools import product
from math import prod
from typing import Any

from pydantic import Field, JsonValue, field_validator

from farm.core.errors import InputError, suggest
from farm.driving.campaign.tool import MAX_GRID
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.registry import AnySimulator
from farm.engine.campaign.checking import checked
from farm.engine.campaign.paths import file_name
from farm.engine.campaign.section import normal_key


class SetupEntry(Setup):
    """Without `simulator` it uses the campaign's. `varied` names the keys of the grid that it came from.

    Its runs have the seeds of the setup `seeded_as`, so that a grid's cells differ only in what is varied.
    """

    simulator: AnySimulator | None = None
    grid: dict[str, list[JsonValue]] = Field(default_factory=dict)
    varied: list[str] = Field(default_factory=list)
    seeded_as: str | None = None

    @field_validator("grid")
    @classmethod
    def _check_grid(cls, grid: dict[str, list[JsonValue]]) -> dict[str, list[JsonValue]]:
        known = cls.model_fields.keys() - {"grid", "varied", "seeded_as", "repetitions"}
        normal = {normal_key(key): values for key, values in grid.items()}
        if unknown := sorted(normal.keys() - known):
            raise InputError(f"A grid can't vary '{unknown[0]}'. {suggest(unknown[0], known)}")
        if len(normal) < len(grid):
            raise InputError("A key of the grid is given twice.")
        if not 1 <= (size := prod(map(len, grid.values()))) <= MAX_GRID:
            raise InputError(f"The grid has {size} combinations; it needs 1 to {MAX_GRID}.")
        return normal

    @field_validator("varied")
    @classmethod
    def _check_varied(cls, keys: list[str]) -> list[str]:
        return list(cls._check_grid({key: [None] for key in keys}))

    @property
    def conditions(self) -> Setup:
        """The setup as a generator and a simulator see it."""
        return Setup.model_construct(**{name: getattr(self, name) for name in Setup.model_fields})

    def expand(self, name: str) -> list[tuple[str, "SetupEntry"]]:
        """One named setup per combination of the grid."""
        if not self.grid:
            return [(name, self)]
        given = {key: getattr(self, key) for key in self.model_fields_set}
        setups = []
        for values in product(*self.grid.values()):
            choice = dict(zip(self.grid, values, strict=True))
            setup = checked(SetupEntry, given | choice | {"grid": {}}, f"The grid of {name}")
            label = ",".join(f"{key}={_shown(value)}" for key, value in choice.items())
            setups.append(
                (
                    f"{name}[{label}]",
                    setup.model_copy(update={"varied": list(choice), "seeded_as": self.seeded_as or name}),
                )
            )
        return setups

    def column(self, key: str) -> Any:
        """A key's value as a column of the results has it: a number, or else text without paths."""
        value = getattr(self, key)
        if value is None or isinstance(value, int | float):
            return value
        return file_name(str(getattr(value, "label", value)))


def _shown(value: JsonValue) -> str:
    if isinstance(value, dict):
        return " ".join(map(_shown, value.values()))
    return file_name(str(value))
