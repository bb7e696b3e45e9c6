"""The part of a campaign that is the same on every track: its runs and their seeds."""

import hashlib
import json
from abc import abstractmethod
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from farm.core.errors import InputError
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.identity import Identity
from farm.engine.campaign.paths import Convert, relative_to
from farm.engine.campaign.runs import RunKey
from farm.engine.campaign.section import Section

DEFAULT_TRACK = "driving"
MAX_RUNS = 100_000

Name = Annotated[str, Field(min_length=1, max_length=200)]
Repetitions = Annotated[int, Field(ge=1, le=10_000)]


class BaseCampaign(Section):
    """Tools × setups × repetitions. A track says what its tools and setups are; a setup has `repetitions`."""

    track: str
    name: Name = "campaign"
    """Labels the metrics and the report. A file's own name is the default."""
    seed: int = 1
    """A run's seed comes from this, its tool's and setup's names and its repetition alone."""
    tools: Mapping[str, Any]
    setups: Mapping[str, Any]
    parallel_runs: int | None = Field(None, ge=1)
    """How many runs are under way at once; by default, enough to keep the pool busy."""

    @property
    @abstractmethod
    def simulator_label(self) -> str:
        """What the figures were measured on, as every table and report names it."""

    @abstractmethod
    def budget_of(self, setup: str) -> Budget:
        """The most that one run may spend, by which a standing farm sizes a job."""

    @abstractmethod
    def needed_files(self) -> list[str]:
        """The files and folders that go along when the campaign is sent to another machine."""

    @abstractmethod
    def with_paths(self, convert: Convert) -> Self:
        """The campaign with all its paths converted."""

    @abstractmethod
    def comparable(self) -> dict[str, Any]:
        """What decides the results, without paths, repetitions and whatever else may differ between shards.

        It has `tools` and `setups` by name. Its other keys may never change within a results folder.
        """

    def setup_columns(self) -> dict[str, dict[str, Any]]:
        """Further columns for the stored tests and runs, each with its value under every setup."""
        return {}

    @property
    def longest_stage_s(self) -> float:
        """How long a healthy run may store nothing, by its own deadlines, on a track of stages."""
        return 0.0

    def addresses(self) -> list[str]:
        """The servers that the farm would call on the campaign's word."""
        return []

    def pinned(self, sandboxed: bool = False) -> Self:
        """The campaign with the versions of its packages resolved, so that all its runs get the same."""
        return self

    def pinned_as(self, earlier: Self, redo: Collection[str]) -> Self:
        """The campaign with the versions that an earlier form of it had, but for the tools to `redo`."""
        return self

    def held_to(self, identities: Mapping[str, Identity]) -> Self:
        """The campaign with what its nodes must check of these setups' identities, since only they can."""
        return self

    def anchored(self, folder: Path) -> Self:
        """The campaign with its relative paths taken from a folder."""
        return self.with_paths(relative_to(folder))

    @model_validator(mode="after")
    def _check_size(self) -> Self:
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
