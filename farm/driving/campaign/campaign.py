"""A driving campaign: generators × setups × repetitions on a simulator."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from farm.core.errors import InputError
from farm.driving.campaign.paths import anchored_simulator, convert_setup, convert_tool, needed_by
from farm.driving.generator.tool import Tool
from farm.driving.setup import Setup
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.registry import AnySimulator
from farm.engine.campaign.base import BaseCampaign, Name
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.paths import Convert, file_name, on_this_machine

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
            simulator=self.simulator.with_shipped_paths(convert),
        )

    def anchored(self, folder: Path) -> Self:
        campaign = super().anchored(folder)
        tools = {
            name: tool.model_copy(update={"python": on_this_machine(tool.python, folder)})
            for name, tool in campaign.tools.items()
        }
        return campaign.replacing(tools=tools, simulator=anchored_simulator(campaign.simulator, folder))

    def comparable(self) -> dict[str, Any]:
        placeless = self.with_paths(file_name)
        values = placeless.model_dump(mode="json")
        return {
            "seed": self.seed,
            "simulator": placeless.simulator.deciding_options(),
            "tools": {name: (tool["generator"], tool["params"]) for name, tool in values["tools"].items()},
            "setups": {name: setup | {"repetitions": None} for name, setup in values["setups"].items()},
        }
