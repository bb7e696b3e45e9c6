"""A setup as a campaign file gives it: perhaps with a simulator of its own, or as a grid of several."""

from itertools import product
from math import prod
from typing import Any

from pydantic import Field, JsonValue, field_validator, model_validator

from farm.core.errors import InputError, suggest
from farm.driving.campaign.tool import MAX_GRID
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.registry import AnySimulator
from farm.engine.campaign.checking import checked
from farm.engine.campaign.paths import file_name
from farm.engine.campaign.section import normal_key

PARAMS = "params."
"""What a key of a grid begins with that names a parameter of the agent."""


class SetupEntry(Setup):
    """One of a campaign's `setups`. `varied` names the keys of the grid that it came from.

    Its runs have the seeds of the setup `seeded_as`, so that a grid's cells differ only in what is varied.
    """

    simulator: AnySimulator | None = None
    """One of its own, in place of the campaign's."""
    grid: dict[str, list[JsonValue]] = Field(default_factory=dict)
    """Lists of values for other keys. Each combination becomes a setup."""
    varied: list[str] = Field(default_factory=list)
    seeded_as: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _take_agents_grid(cls, given: Any) -> Any:
        """As a tool has one, `agent` may have a `grid` of its `params`."""
        keys = {normal_key(key): key for key in given} if type(given) is dict else {}
        agent = given[keys["agent"]] if "agent" in keys else None
        own = next((key for key in agent if normal_key(key) == "grid"), None) if type(agent) is dict else None
        if agent is None or own is None or not isinstance(grid := given.get(keys.get("grid"), {}), dict):
            return given
        if not isinstance(agent[own], dict):
            raise InputError("The agent's grid has a list for each parameter, as in grid: {gain: [1, 2]}.")
        return given | {
            keys["agent"]: {key: value for key, value in agent.items() if key != own},
            keys.get("grid", "grid"): grid
            | {f"{PARAMS}{name}": values for name, values in agent[own].items()},
        }

    @field_validator("grid")
    @classmethod
    def _check_grid(cls, grid: dict[str, list[JsonValue]]) -> dict[str, list[JsonValue]]:
        known = cls.model_fields.keys() - {"grid", "varied", "seeded_as", "repetitions"}
        normal = {key if key.startswith(PARAMS) else normal_key(key): values for key, values in grid.items()}
        if unknown := sorted(key for key in normal.keys() - known if not key.startswith(PARAMS)):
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
            own = {key: value for key, value in choice.items() if not key.startswith(PARAMS)}
            setup = checked(SetupEntry, given | own | {"grid": {}}, f"The grid of {name}")
            if params := {key.removeprefix(PARAMS): choice[key] for key in choice if key not in own}:
                if not setup.agent:
                    raise InputError(f"The grid of {name} varies an agent's params, and there is no agent.")
                options = setup.agent_options
                setup = setup.replacing(agent_options=options.replacing(params=options.params | params))
            label = ",".join(f"{key.removeprefix(PARAMS)}={_shown(value)}" for key, value in choice.items())
            setups.append(
                (
                    f"{name}[{label}]",
                    setup.model_copy(update={"varied": list(choice), "seeded_as": self.seeded_as or name}),
                )
            )
        return setups

    def column(self, key: str) -> Any:
        """A key's value as a column of the results has it: a number, or else text without paths."""
        is_param = key.startswith(PARAMS)
        value = self.agent_options.params.get(key.removeprefix(PARAMS)) if is_param else getattr(self, key)
        if value is None or isinstance(value, int | float):
            return value
        return file_name(str(getattr(value, "label", value)))


def _shown(value: JsonValue) -> str:
    if isinstance(value, dict):
        return " ".join(map(_shown, value.values()))
    return file_name(str(value))
