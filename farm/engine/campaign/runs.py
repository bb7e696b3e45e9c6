"""The name of a run: one tool under one setup for one repetition."""

from typing import NamedTuple


class RunKey(NamedTuple):
    """Names one run. Repetitions count from 1."""

    tool: str
    setup: str
    repetition: int

    def __str__(self) -> str:
        return f"{self.tool}/{self.setup}/{self.repetition}"
