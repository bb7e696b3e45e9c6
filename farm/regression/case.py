"""A test as the regression tracks see it, and what they ask of a tool."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.setup import Setup


class Case(NamedTuple):
    """A road and, if it has been run, its result. Tests of one `group` come from one generator run."""

    id: str
    points: Points
    failed: bool | None = None
    duration_s: float | None = None
    group: str | None = None
    setup: Setup | None = None


class RegressionTool(Protocol):
    """The competitions' three calls. `initialize` comes first, and replaces what was learnt before."""

    def initialize(self, labelled: Sequence[Case]) -> None:
        """Learn from tests whose outcome is known."""
        ...

    def prioritize(self, suite: Sequence[Case]) -> list[str]:
        """Every id once, the test to run first at the front."""
        ...

    def select(self, suite: Sequence[Case]) -> list[str]:
        """The ids of the tests that are worth running."""
        ...


class CallFailed(Exception):
    """A tool gave no usable answer. `status` says how, in the words of the results' `status` column."""

    def __init__(self, status: str, detail: str) -> None:
        super().__init__(detail)
        self.status = status
