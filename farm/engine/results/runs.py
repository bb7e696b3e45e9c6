"""How a run ended, which every track records alike."""

from typing import Literal, NamedTuple

Outcome = Literal["pass", "fail", "invalid", "error"]
"""What became of one test."""

RunStatus = Literal["done", "crashed", "timeout", "cancelled"]

# Begins the error of a run that crashed before its tool began, and that `farm resume` tries again.
NOT_INSTALLED = "The tool's packages could not be installed."


class RunRecord(NamedTuple):
    """How a run ended. Times are Unix times."""

    status: RunStatus
    error: str | None = None
    generation_s: float = 0.0
    started_at: float | None = None
    ended_at: float | None = None
    attempts: int = 1
    # Restarted, it didn't repeat its stored tests, and went on after them.
    diverged: bool = False
