"""An evaluation as a campaign: tools × seeded splits of one labelled source."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from farm.core.errors import InputError
from farm.engine.campaign.base import BaseCampaign, Name, Repetitions
from farm.engine.campaign.budget import Budget
from farm.engine.campaign.paths import Convert
from farm.engine.campaign.section import Seconds, Section
from farm.engine.results.store import is_uri
from farm.regression.case import Case
from farm.regression.evaluation.entrants import DEFAULT_TOOLS, Entrant, parse_target, require_distinct
from farm.regression.evaluation.splits import SplitPlan
from farm.regression.evaluation.trial import Evaluation

MAX_TIMEOUT_S = 7 * 24 * 3600

Words = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class RegressionSetup(Section):
    """How the source is divided, how often, and how long a call may take."""

    repetitions: Repetitions = 10
    split: Literal["runs", "tests", "stored"] | None = None
    train_share: float = Field(0.8, ge=0)
    train_size: int | None = Field(None, ge=0)
    suite_size: int | None = Field(None, ge=1)
    timeout: Seconds = 300.0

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
    """What a file with `track: regression` holds. A tool is a built-in one's name, or HOST:PORT."""

    track: str = "regression"
    seed: int = Field(0, ge=0)
    source: Words = Field(min_length=1)
    where: Words = Field(default_factory=list)
    tools: dict[Name, Annotated[str, AfterValidator(parse_target)]] = Field(
        {name: name for name in DEFAULT_TOOLS}, min_length=1
    )
    setups: dict[Name, RegressionSetup] = Field({"default": RegressionSetup()}, min_length=1, max_length=1)

    @field_validator("tools")
    @classmethod
    def _one_name_a_server(cls, tools: dict[str, str]) -> dict[str, str]:
        require_distinct([Entrant(*entry) for entry in tools.items()])
        return tools

    @property
    def setup(self) -> RegressionSetup:
        """The one setup."""
        return next(iter(self.setups.values()))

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
        entrants = [Entrant(*entry) for entry in self.tools.items()]
        return Evaluation(source, simulator, cases, entrants, plan, splits, setup.timeout)

    def budget_of(self, setup: str) -> Budget:
        """The deadlines of a run's three calls."""
        return Budget("wall", 3 * self.setups[setup].timeout)

    def needed_files(self) -> list[str]:
        return [path for path in self.source if not is_uri(path)]

    def addresses(self) -> list[str]:
        servers = [target for name, target in self.tools.items() if Entrant(name, target).is_remote]
        return [*filter(is_uri, self.source), *servers]

    def with_paths(self, convert: Convert) -> Self:
        return self.replacing(source=[path if is_uri(path) else convert(path) for path in self.source])

    def comparable(self) -> dict[str, Any]:
        # A server may come back at another address; its name says which tool it is.
        tools = {name: Entrant(name, target).is_remote or target for name, target in self.tools.items()}
        setups = {name: setup.model_dump(exclude={"repetitions"}) for name, setup in self.setups.items()}
        return {"seed": self.seed, "where": self.where, "tools": tools, "setups": setups}
