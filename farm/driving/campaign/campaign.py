"""A campaign, and the runs that it consists of."""

import hashlib
import json
from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from farm.core.errors import InputError
from farm.driving.generator.tool import Tool
from farm.driving.setup import Setup
from farm.driving.simulators.spec import AnySimulator, BuiltinSpec
from farm.engine.campaign.runs import RunKey
from farm.engine.campaign.section import Section

MAX_RUNS = 100_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
KeepTraces = Literal["all", "failures", "none"]


class Campaign(Section):
    """Tools × setups × repetitions. Grids are expanded into tools on loading."""

    name: Name = "campaign"
    seed: int = 1
    simulator: AnySimulator = BuiltinSpec()
    tools: dict[Name, Tool] = Field(min_length=1)
    setups: dict[Name, Setup] = Field({"default": Setup()}, min_length=1)
    keep_traces: KeepTraces = "all"
    parallel_runs: int | None = Field(None, ge=1)

    @field_validator("tools")
    @classmethod
    def _expand_grids(cls, tools: dict[str, Tool]) -> dict[str, Tool]:
        expanded: dict[str, Tool] = {}
        for name, tool in (pair for entry, given in tools.items() for pair in given.expand(entry)):
            if name in expanded or len(name) > 200:
                raise InputError(f"A grid makes the tool name '{name}', which is taken or too long.")
            expanded[name] = tool
        return expanded

    @model_validator(mode="after")
    def _check_size(self) -> "Campaign":
        count = len(self.tools) * sum(setup.repetitions for setup in self.setups.values())
        if count > MAX_RUNS:
            raise InputError(f"The campaign has {count} runs; the limit is {MAX_RUNS}.")
        return self

    def runs(self) -> list[RunKey]:
        """Every run, first repetitions first, so that a partial campaign already compares all tools."""
        keys = [
            RunKey(tool, name, repetition)
            for name, setup in self.setups.items()
            for tool in self.tools
            for repetition in range(1, setup.repetitions + 1)
        ]
        return sorted(keys, key=lambda key: key.repetition)

    def seed_of(self, key: RunKey) -> int:
        """A run's seed. It has 31 bits, because many libraries accept no more."""
        digest = hashlib.sha256(json.dumps([self.seed, *key]).encode()).digest()
        return int.from_bytes(digest[:4], "big") >> 1
