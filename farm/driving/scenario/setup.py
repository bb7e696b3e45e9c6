"""A setup: the conditions that a run is held under."""

import os
from functools import lru_cache
from types import SimpleNamespace
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from farm.core.errors import InputError, suggest
from farm.driving.scenario.distributions import distribution_of, rows_file
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.checking import checked, errors_at
from farm.engine.campaign.environment import Environment
from farm.engine.campaign.paths import file_name
from farm.engine.campaign.section import Deadline, Seconds, Section, normal_key

MAX_REPETITIONS = 10_000
# What a standing farm puts for `python` in the options of an author's agent.
SANDBOX = "<sandbox>"

CAREFUL_DRIVER, IDM = "careful-driver", "idm"

Look = Literal["day", "dusk", "fog"]
CONDITIONS = (
    "speed_limit_kmh",
    "friction",
    "look",
    "light",
    "visibility_m",
    "worn_markings",
    "noise_m",
    "delay_s",
)
"""The keys of a setup that a scenario may set for itself."""

# In a mapping under `agent:`, any of these names the agent.
_AGENT_KEYS = ("kind", "agent", "name", "model")


def _budget(value: Any) -> Budget:
    return value if isinstance(value, Budget) else Budget.parse(str(value))


class AgentOptions(Environment):
    """What a mapping under `agent:` holds beside the agent's name."""

    params: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for a class, or for each call of a function."""

    @model_validator(mode="after")
    def _one_environment(self) -> Self:
        if self.pip and self.python:
            raise InputError("Give pip or python, not both: install the packages into that Python.")
        return self

    def __hash__(self) -> int:
        """Setups are used as keys, and `params` is a dictionary."""
        return hash((self.python, frozenset(self.params)))


class Setup(Section):
    """The map, the driver, the oracle's tolerance and the budget. Lengths are in metres."""

    map_size: int = Field(200, ge=50, le=1000)
    """The side of the square map, in metres."""
    lane_width_m: float = Field(4.0, ge=2, le=10)
    """The width of one lane."""
    speed_limit_kmh: float | None = Field(70.0, ge=5, le=400)
    """Or `none`."""
    aggression: float = Field(0.7, ge=0.1, le=2)
    """That of the simulator's own driver."""
    oob_tolerance: float = Field(0.85, ge=0, le=1)
    """The share of the car that may be outside its lane."""
    friction: float = Field(1.0, ge=0.1, le=2)
    """The tyres' grip; 1 is dry asphalt."""
    look: Look = "day"
    """What a camera sees: `day`, `dusk` or `fog`."""
    light: float = Field(1.0, ge=0, le=1)
    """The share of the look's light."""
    visibility_m: float | None = Field(None, ge=1)
    """How far a camera sees, and an agent senses other road users."""
    worn_markings: float = Field(0.0, ge=0, le=1)
    """The share of the road's paint that is gone."""
    noise_m: float = Field(0.0, ge=0, le=100)
    """The standard deviation of the positions that an agent is told."""
    delay_s: float = Field(0.0, ge=0, le=10)
    """How old they are, and its pictures."""
    scenario: str | None = None
    """A family of scenarios: a built-in one, `FILE.py:OBJECT` or `FILE.xosc`."""
    parameters: dict[str, JsonValue] = Field(default_factory=dict, max_length=100)
    """How the family's parameters vary."""
    agent: str | None = None
    """Who steers in place of the simulator's own driver."""
    agent_options: AgentOptions = AgentOptions()  # The rest of a mapping under `agent`.
    budget: Annotated[Budget, PlainValidator(_budget), PlainSerializer(str)] = Budget("tests", 150)
    """What a run may spend."""
    generation_budget: Deadline = 3600.0
    """A run's seconds on the clock outside `execute`, start-up and replay aside."""
    test_charge_s: Seconds = 30.0
    """What a simulated budget charges for a test, beside its drive."""
    invalid_charge_s: Seconds = 1.0
    """And for an invalid one."""
    repetitions: int = Field(1, ge=1, le=MAX_REPETITIONS)
    """Runs for each tool."""

    @model_validator(mode="before")
    @classmethod
    def _split_agent(cls, given: Any) -> Any:
        key = (
            next((key for key in given if normal_key(key) == "agent"), None) if type(given) is dict else None
        )
        if key is None or not isinstance(given[key], dict):
            return given
        options = dict(given[key])
        names = [options.pop(option) for option in list(options) if normal_key(option) in _AGENT_KEYS]
        if len(names) != 1:
            raise InputError("Name the agent once, as in agent: {kind: dave2, params: {...}}.")
        return given | {key: names[0], "agent_options": options}

    @field_validator("agent", "scenario", mode="before")
    @classmethod
    def _path_as_text(cls, given: Any) -> Any:
        return os.fspath(given) if isinstance(given, os.PathLike) else given

    @field_validator("agent", "scenario")
    @classmethod
    def _builtin_in_any_spelling(cls, agent: str | None) -> str | None:
        return agent if agent is None or "." in agent else normal_key(agent).replace("_", "-")

    @field_validator("parameters")
    @classmethod
    def _check_parameters(cls, parameters: dict[str, Any], field: ValidationInfo) -> dict[str, Any]:
        for name, given in parameters.items():
            with errors_at(name):
                if not rows_file(name, given):
                    distribution_of(given)
        if parameters and not field.data.get("scenario"):
            raise InputError("Parameters are those of a family; name one, as in scenario: cut-in.")
        return parameters

    def __hash__(self) -> int:
        """Setups are used as keys, and `parameters` is a dictionary."""
        return hash((self.agent, self.scenario, self.speed_limit_kmh, self.friction))

    def under(self, conditions: dict[str, Any]) -> Self:
        """The setup with a scenario's own conditions. Raises `InputError` for an unknown key or value."""
        return self.replacing(**_checked_conditions(tuple(conditions.items()))) if conditions else self

    @field_validator("look", mode="before")
    @classmethod
    def _in_any_case(cls, look: Any) -> str:
        return normal_key(look)

    @field_validator("speed_limit_kmh", mode="before")
    @classmethod
    def _no_limit(cls, value: Any) -> Any:
        return (
            None
            if str(value).strip().lower() in {"none", "null", "off", "false", "inf", "0", "0.0"}
            else value
        )

    @property
    def agent_label(self) -> str | None:
        """The agent without its folder, for tables."""
        return self.agent and file_name(self.agent)

    @property
    def unusual(self) -> dict[str, Any]:
        """The conditions that differ from their defaults."""
        fields = Setup.model_fields
        return {key: value for key in CONDITIONS if (value := getattr(self, key)) != fields[key].default}

    def pinned(self, sandboxed: bool = False) -> Self:
        """A copy in which the agent's packages have their versions."""
        return self.replacing(agent_options=self.agent_options.pinned(sandboxed))

    def in_words(self) -> str:
        """The conditions, as every output names them."""
        limit = "no speed limit" if self.speed_limit_kmh is None else f"{self.speed_limit_kmh:g} km/h"
        driver = self.agent_label or f"aggression {self.aggression:g}"
        others = [
            str(value) if key == "look" else f"{key} {value:g}"
            for key, value in self.unusual.items()
            if key != "speed_limit_kmh"
        ]
        road = [f"{self.map_size} m map", f"{self.lane_width_m:g} m lane"]
        if self.scenario:  # A family has its own road, speed and default driver.
            road, limit, driver = [], f"scenario {file_name(self.scenario)}", self.agent_label or ""
        return ", ".join(filter(None, [f"tolerance {self.oob_tolerance:g}", limit, driver, *others, *road]))

    @property
    def speed_limit_mps(self) -> float | None:
        """The speed limit in the simulators' unit, or None for no limit."""
        return None if self.speed_limit_kmh is None else self.speed_limit_kmh / 3.6

    def plain(self) -> SimpleNamespace:
        """The setup's attributes, for a Python that can't import this class."""
        budget = SimpleNamespace(kind=self.budget.kind, amount=self.budget.amount)
        more = {"budget": budget, "speed_limit_mps": self.speed_limit_mps}
        return SimpleNamespace(**self.model_dump(mode="json") | more)


@lru_cache(maxsize=256)
def _checked_conditions(given: tuple[tuple[str, Any], ...]) -> dict[str, Any]:
    if unknown := [key for key, _ in given if key not in CONDITIONS]:
        raise InputError(f"'{unknown[0]:.60}'. {suggest(unknown[0], CONDITIONS)}")
    valid = checked(Setup, dict(given), "the scenario")
    return {key: getattr(valid, key) for key, _ in given}
