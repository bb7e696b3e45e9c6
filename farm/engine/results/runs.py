"""How a run ended, which every track records alike."""

from typing import Literal, NamedTuple

RunStatus = Literal["done", "crashed", "timeout", "cancelled"]


class RunRecord(NamedTuple):
    """How a run ended. Times are Unix times."""

    status: RunStatus
    error: str | None = None
    generation_s: float = 0.0
    started_at: float | None = None
    ended_at: float | None = None
    attempts: int = 1
