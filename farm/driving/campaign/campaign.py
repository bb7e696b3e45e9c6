"""A driving campaign: generators × setups × repetitions on a simulator."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, ValidationInfo, field_validator

from farm.core.errors import InputError
from farm.driving.campaign.identity import BUDGET_KEYS, file_digest, identity_of
from farm.driving.campaign.paths import (
    anchored_agent,
    anchored_simulator,
    convert_setup,
    convert_tool,
    needed_by,
)
from farm.driving.campaign.setup_entry import PARAMS, SetupEntry
from farm.driving.campaign.tool import Tool
from farm.driving.oracle.records import Finding, Obe, TestRecord
from farm.driving.oracle.trace import COLUMNS
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.registry import AnySimulator
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.base import MAX_RUNS, BaseCampaign, Name
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.environment import Environment
from farm.engine.campaign.identity import Identity
from farm.engine.campaign.paths import Convert, file_name, on_this_machine
from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import RunRecord

AnyEnvironment = TypeVar("AnyEnvironment", bound=Environment)
KeepTraces = Literal["all", "failures", "none"]
# The names of columns that results have already.
_TAKEN = {
    *SetupEntry.model_fields,
    *RunKey._fields,
    *Finding._fields,
    *TestRecord._fields,
    *Obe._fields,
    *COLUMNS,
}
_TAKEN |= {*RunRecord._fields, "index", "seed", "signals", "rank", "runs", "tests", "obes", "coverage"}


class Campaign(BaseCampaign):
    """What a driving campaign's file holds. Grids are expanded into tools and setups on loading."""

    track: str = "driving"
    simulator: AnySimulator = BuiltinSpec()
    """What drives, unless a setup has its own; by default `builtin`."""
    tools: dict[Name, Tool] = Field(min_length=1)
    setups: dict[Name, SetupEntry] = Field({"default": SetupEntry()}, min_length=1)
    keep_traces: KeepTraces = "all"
    """Which traces stay once a run has ended: `all`, `failures` or `none`."""
    on_divergence: Literal["continue", "restart"] = "continue"
    """What a restarted generator does that submits other roads than before: `continue` or `restart`."""
    reuse_drives: bool = False
    """Whether a repeated road is answered from its first drive."""

    @field_validator("setups", mode="before")
    @classmethod
    def _take_plain_setups(cls, setups: Any) -> Any:
        if not isinstance(setups, dict):
            return setups
        return {name: dict(setup) if type(setup) is Setup else setup for name, setup in setups.items()}

    @field_validator("tools", "setups")
    @classmethod
    def _expand_grids(cls, entries: dict[str, Any], field: ValidationInfo) -> dict[str, Any]:
        if field.field_name == "setups" and "tools" not in field.data:
            return entries  # The tools were refused.
        sizes = (
            prod(map(len, one.grid.values())) * getattr(one, "repetitions", 1) for one in entries.values()
        )
        if (least := sum(sizes) * len(field.data.get("tools", "1"))) > MAX_RUNS:
            raise InputError(f"The campaign has {least} runs or more; the limit is {MAX_RUNS}.")
        expanded = {}
        for name, entry in (pair for written, given in entries.items() for pair in given.expand(written)):
            if name in expanded or len(name) > 200:
                kind = "tool" if field.field_name == "tools" else "setup"
                raise InputError(f"A grid makes the {kind} name '{name}', which is taken or too long.")
            expanded[name] = entry
        return expanded

    def seed_of(self, key: RunKey) -> int:
        shared = self.setups[key.setup].seeded_as if key.setup in self.setups else None
        return super().seed_of(key._replace(setup=shared or key.setup))

    def simulator_of(self, setup: str) -> SimulatorSpec:
        """What drives a setup's roads."""
        return self.setups[setup].simulator or self.simulator

    def simulators(self) -> list[SimulatorSpec]:
        """The different simulators that the setups use. Each has a pool of its own."""
        specs: list[SimulatorSpec] = []
        for spec in map(self.simulator_of, self.setups):
            if not any(spec == other or spec.can_share_pool_with(other) for other in specs):
                specs.append(spec)
        return specs

    def with_simulators(self, change: Callable[[SimulatorSpec], SimulatorSpec]) -> Self:
        """The campaign with a change made to its own simulator and to those of its setups."""
        setups = {
            name: setup.replacing(simulator=setup.simulator and change(setup.simulator))
            for name, setup in self.setups.items()
        }
        return self.replacing(simulator=change(self.simulator), setups=setups)

    @property
    def simulator_label(self) -> str:
        return " + ".join(dict.fromkeys(spec.label for spec in self.simulators()))

    def setup_columns(self) -> dict[str, dict[str, Any]]:
        """The keys that any setup's grid varies."""
        keys = dict.fromkeys(
            key for setup in self.setups.values() for key in setup.varied if key != "simulator"
        )
        columns = {}
        for key in keys:
            values = {name: setup.column(key) for name, setup in self.setups.items()}
            if (
                len(
                    {
                        type(value) in (int, float) or type(value)
                        for value in values.values()
                        if value is not None
                    }
                )
                > 1
            ):
                values = {name: None if value is None else str(value) for name, value in values.items()}
            title = key.removeprefix(PARAMS)
            columns[f"param_{title}" if title != key and title in _TAKEN else title] = values
        return columns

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
        ).with_simulators(lambda spec: spec.with_shipped_paths(convert))

    def anchored(self, folder: Path) -> Self:
        campaign = super().anchored(folder)
        tools = {
            name: tool.model_copy(update={"python": on_this_machine(tool.python, folder)})
            for name, tool in campaign.tools.items()
        }
        setups = {name: anchored_agent(setup, folder) for name, setup in campaign.setups.items()}
        return campaign.replacing(tools=tools, setups=setups).with_simulators(
            lambda spec: anchored_simulator(spec, folder)
        )

    def pinned(self, sandboxed: bool = False) -> Self:
        known: dict[str, list[str] | None] = {}  # A grid repeats its list.

        def pin(part: AnyEnvironment) -> AnyEnvironment:
            if (asked := str([part.pip, part.pip_versions])) not in known:
                known[asked] = part.pinned(sandboxed).pip_versions
            return part.replacing(pip_versions=known[asked])

        return self.replacing(
            tools={name: pin(tool) for name, tool in self.tools.items()},
            setups={
                name: one.replacing(agent_options=pin(one.agent_options)) for name, one in self.setups.items()
            },
        )

    def pinned_as(self, earlier: Self, redo: Collection[str]) -> Self:
        agents = {name: setup.agent_options for name, setup in earlier.setups.items()}
        return self.replacing(
            tools={
                name: tool.pinned_as(None if name in redo else earlier.tools.get(name))
                for name, tool in self.tools.items()
            },
            setups={
                name: setup.replacing(
                    agent_options=setup.agent_options.pinned_as(agents.get(name)),
                    seeded_as=earlier.setups.get(name, setup).seeded_as,
                )
                for name, setup in self.setups.items()
            },
        )

    def held_to(self, identities: Mapping[str, Identity]) -> Self:
        held = [(self.simulator_of(name), identity) for name, identity in identities.items()]
        return self.with_simulators(
            lambda spec: next((spec.held_to(identity) for own, identity in held if own == spec), spec)
        )

    def identities(self, read_files: bool = True) -> dict[str, Identity]:
        """What decides each setup's drives. Without `read_files`, as far as the campaign's own keys tell."""
        digest = cache(file_digest) if read_files else None
        return {
            name: identity_of(self.simulator_of(name), setup.conditions, digest)
            for name, setup in self.setups.items()
        }

    def comparable(self) -> dict[str, Any]:
        placeless = self.with_paths(file_name)
        values = placeless.model_dump(mode="json")
        written = self.identities(read_files=False)
        for name, identity in written.items():  # Only a folder's tests can tell these.
            identity |= dict.fromkeys(self.simulator_of(name).installed_parts(look=False))
        return {
            "seed": self.seed,
            "simulator": placeless.simulator.deciding_options(),
            "tools": {
                name: (tool["generator"], tool["params"], tool["pip_versions"] or [])
                for name, tool in values["tools"].items()
            },
            "setups": {
                name: own | {key: values["setups"][name][key] for key in (*BUDGET_KEYS, "seeded_as")}
                for name, own in written.items()
            },
        }
