"""A driving campaign: generators × setups × repetitions on a simulator."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from farm.core.errors import InputError
from farm.driving.campaign.paths import (
    anchored_simulator,
    convert_setup,
    convert_simulator,
    convert_tool,
    needed_by,
)
from farm.driving.generator.tool import Tool
from farm.driving.setup import Setup
from farm.driving.simulators.spec import AnySimulator, BuiltinSpec
from farm.engine.campaign.base import BaseCampaign, Name
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.paths import Convert, file_name, on_this_machine

# These say how many simulators there are, where they are and how long to wait, not what they find.
_OPERATIONAL = {"instances", "per_gpu", "cpus", "gpus", "home", "user_dir", "level_dir", "attach", "headless"}

KeepTraces = Literal["all", "failures", "none"]


class Campaign(BaseCampaign):
    """What a driving campaign's file holds. Grids are expanded into tools on loading."""

    track: str = "driving"
    simulator: AnySimulator = BuiltinSpec()
    tools: dict[Name, Tool] = Field(min_length=1)
    setups: dict[Name, Setup] = Field({"default": Setup()}, min_length=1)
    keep_traces: KeepTraces = "all"

    @field_validator("tools")
    @classmethod
    def _expand_grids(cls, tools: dict[str, Tool]) -> dict[str, Tool]:
        expanded: dict[str, Tool] = {}
        for name, tool in (pair for entry, given in tools.items() for pair in given.expand(entry)):
            if name in expanded or len(name) > 200:
                raise InputError(f"A grid makes the tool name '{name}', which is taken or too long.")
            expanded[name] = tool
        return expanded

    @property
    def simulator_label(self) -> str:
        return self.simulator.label

    def budget_of(self, setup: str) -> Budget:
        return self.setups[setup].budget

    def needed_files(self) -> list[str]:
        """Those of tools and agents. The simulator is the other machine's own."""
        parts: list[Tool | Setup] = [*self.tools.values(), *self.setups.values()]
        return sorted({path for part in parts for path in needed_by(part)})

    def with_paths(self, convert: Convert) -> Self:
        return self.replacing(
            tools={name: convert_tool(tool, convert) for name, tool in self.tools.items()},
            setups={name: convert_setup(setup, convert) for name, setup in self.setups.items()},
            simulator=convert_simulator(self.simulator, convert),
        )

    def anchored(self, folder: Path) -> Self:
        campaign = super().anchored(folder)
        tools = {
            name: tool.model_copy(update={"python": on_this_machine(tool.python, folder)})
            for name, tool in campaign.tools.items()
        }
        return campaign.replacing(tools=tools, simulator=anchored_simulator(campaign.simulator, folder))

    def comparable(self) -> dict[str, Any]:
        values = self.with_paths(file_name).model_dump(mode="json")
        return {
            "seed": self.seed,
            "simulator": {
                key: value
                for key, value in values["simulator"].items()
                if key not in _OPERATIONAL and not key.endswith("_timeout") and not key.startswith("recycle_")
            },
            "tools": {name: (tool["generator"], tool["params"]) for name, tool in values["tools"].items()},
            "setups": {name: setup | {"repetitions": None} for name, setup in values["setups"].items()},
        }
