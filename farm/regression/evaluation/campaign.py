"""An evaluation as a campaign: tools × seeded splits of one labelled source."""

import hashlib
from collections.abc import Callable, Collection, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator

from farm.core.errors import InputError
from farm.engine.campaign.base import BaseCampaign, Name, Repetitions
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.paths import Convert
from farm.engine.campaign.section import Seconds, Section
from farm.engine.results.store import is_uri
from farm.regression.case import Case
from farm.regression.evaluation.entrants import (
    DEFAULT_TOOLS,
    PROGRAM,
    Entrant,
    parse_target,
    require_distinct,
)
from farm.regression.evaluation.programs import Program
from farm.regression.evaluation.splits import SplitPlan
from farm.regression.evaluation.trial import Evaluation

MAX_TIMEOUT_S = 7 * 24 * 3600

Words = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


def _tool(given: Any) -> str | Program:
    return parse_target(given) if isinstance(given, str) else Program.model_validate(given)


def _entrants(tools: dict[str, str | Program]) -> list[Entrant]:
    return [Entrant(name, tool if isinstance(tool, str) else PROGRAM) for name, tool in tools.items()]


class RegressionSetup(Section):
    """How the source is divided, how often, and how long a call may take."""

    repetitions: Repetitions = 10
    """Splits. Each depends on the seed and its number alone."""
    split: Literal["runs", "tests", "stored"] | None = None
    """`runs` keeps each run (a file's `group`) on one side, since its roads are relatives, and is the default
    if the source names them; else `tests`. `stored`, with one repetition, is the 2025 protocol."""
    train_share: float = Field(0.8, ge=0)
    """The share of the runs or tests to learn from."""
    train_size: int | None = Field(None, ge=0)
    """At most this many labels. The 2026 protocol sets this and the next to 10, 20 … 200."""
    suite_size: int | None = Field(None, ge=1)
    """At most this many tests on offer."""
    timeout: Seconds = 300.0
    """Seconds for each call."""

    @field_validator("train_share")
    @classmethod
    def _leave_tests(cls, share: float) -> float:
        if share >= 1:
            raise InputError("It must be below 1, to leave tests to offer.")
        return share

    @field_validator("timeout")
    @classmethod
    def _check_timeout(cls, seconds: float) -> float:
        if not 0 < seconds <= MAX_TIMEOUT_S:
            raise InputError("It must be more than 0, and at most a week.")
        return seconds


class RegressionCampaign(BaseCampaign):
    """What a file with `track: regression` holds. A tool is a built-in one's name, HOST:PORT or a program."""

    track: str = "regression"
    seed: int = Field(0, ge=0)
    source: Words = Field(min_length=1)
    where: Words = Field(default_factory=list)
    tools: dict[Name, Annotated[str | Program, BeforeValidator(_tool)]] = Field(
        {name: name for name in DEFAULT_TOOLS}, min_length=1
    )
    setups: dict[Name, RegressionSetup] = Field({"default": RegressionSetup()}, min_length=1, max_length=1)

    @field_validator("tools")
    @classmethod
    def _one_name_a_server(cls, tools: dict[str, str | Program]) -> dict[str, str | Program]:
        require_distinct(_entrants(tools))
        return tools

    @property
    def setup(self) -> RegressionSetup:
        """The one setup."""
        return next(iter(self.setups.values()))

    @property
    def programs(self) -> dict[str, Program]:
        """The tools that the farm starts."""
        return {name: tool for name, tool in self.tools.items() if isinstance(tool, Program)}

    def entrant(self, name: str) -> Entrant:
        """One of the tools."""
        return _entrants({name: self.tools[name]})[0]

    @property
    def simulator_label(self) -> str:
        """The simulator that made the labels."""
        from farm.regression.sources import labelling_simulator

        return labelling_simulator(self.source)

    @cached_property
    def cases(self) -> list[Case]:
        """The source's labelled tests, read once."""
        from farm.regression.sources import read_labelled

        cases = read_labelled(self.source, self.where)
        failing = sum(bool(case.failed) for case in cases)
        if not 0 < failing < len(cases):
            raise InputError(
                f"{', '.join(self.source)}: Comparing tools takes both outcomes, "
                f"but {failing} tests failed and {len(cases) - failing} passed."
            )
        return cases

    def cases_digest(self) -> str:
        """What tells whether the source has changed, wherever its files lie."""
        digest = hashlib.sha256()
        for case in self.cases:
            digest.update(repr((case.id, case.failed, case.duration_s, case.group)).encode())
            digest.update(case.points.tobytes())
        return digest.hexdigest()

    def evaluation(self, cases: Sequence[Case], simulator: str) -> Evaluation:
        """The campaign with its splits drawn from the given tests."""
        setup = self.setup
        plan = SplitPlan(setup.split, self.seed, setup.train_share, setup.train_size, setup.suite_size)
        plan = plan.settled_for(cases)
        splits = [plan.draw(cases, repetition) for repetition in range(1, setup.repetitions + 1)]
        source = ", ".join([*(Path(path).name or path for path in self.source), *self.where])
        return Evaluation(source, simulator, cases, _entrants(self.tools), plan, splits, setup.timeout)

    def budget_of(self, setup: str) -> Budget:
        """The deadlines of a run's three calls."""
        return Budget("wall", 3 * self.setups[setup].timeout)

    @property
    def longest_stage_s(self) -> float:
        return max(self.budget_of(setup).amount for setup in self.setups)

    def program_files(self) -> list[str]:
        """What a node needs to start the programs."""
        return list(dict.fromkeys(path for tool in self.programs.values() for path in tool.needed_files()))

    def needed_files(self) -> list[str]:
        return [*(path for path in self.source if not is_uri(path)), *self.program_files()]

    def addresses(self) -> list[str]:
        return [*filter(is_uri, self.source), *(one.target for one in _entrants(self.tools) if one.is_remote)]

    def with_paths(self, convert: Convert) -> Self:
        campaign = self._with_programs(lambda _, tool: tool.with_paths(convert))
        return campaign.replacing(source=[path if is_uri(path) else convert(path) for path in self.source])

    def pinned(self, sandboxed: bool = False) -> Self:
        return self._with_programs(lambda _, tool: tool.pinned(sandboxed))

    def pinned_as(self, earlier: Self, redo: Collection[str]) -> Self:
        return self._with_programs(
            lambda name, tool: tool.pinned_as(None if name in redo else earlier.programs.get(name))
        )

    def _with_programs(self, change: Callable[[str, Program], Program]) -> Self:
        return self.replacing(
            tools=self.tools | {name: change(name, one) for name, one in self.programs.items()}
        )

    def comparable(self) -> dict[str, Any]:
        # A server may come back at another address; its name says which tool it is.
        tools = {one.name: one.is_remote or one.target for one in _entrants(self.tools)}
        setups = {name: setup.model_dump(exclude={"repetitions"}) for name, setup in self.setups.items()}
        return {"seed": self.seed, "where": self.where, "tools": tools, "setups": setups}
