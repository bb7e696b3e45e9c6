"""What a track tells the dashboards of one test."""

from typing import Any, NamedTuple, Protocol

from farm.engine.results.runs import Outcome


class Find(Protocol):
    """What a tool was looking for and has found, as the live page shows it."""

    def describe(self, with_drawing: bool) -> dict[str, Any]:
        """Its keys in `/status.json`."""


class TestNews(NamedTuple):
    """A test that was charged to its run."""

    outcome: Outcome
    reason: str
    node: str | None
    charged_s: float
    queue_wait_s: float
    simulation_s: float
    obe: Find | None = None
