"""The farm as a tool's side sees it: named requests, answered in values that JSON can carry."""

import time
from itertools import islice
from typing import Any, Callable, Dict, List, Optional

# Far past the 500 that a valid road may have, as in `farm.driving.scenario.roads.points`.
_MAX_POINTS = 10_000


class Shared:
    """An object whose copy is itself, because libraries such as pymoo copy whatever holds the run."""

    def __deepcopy__(self, memo: Dict[int, Any]) -> Any:
        return self

    def __copy__(self) -> Any:
        return self


class Host(Shared):
    """A tool's way to its run. `ask` reaches the farm's `Services`, directly or through a pipe."""

    def __init__(self, ask: Callable[..., Any]) -> None:
        self.ask = ask
        described = ask("describe")
        self.setup: Dict[str, Any] = described["setup"]
        self.seed: int = described["seed"]
        self._note(described["remaining"])

    @property
    def remaining(self) -> float:
        """What is left of the budget, in its own unit."""
        if self.setup["budget"]["kind"] == "wall":
            return max(0.0, self._remaining - (time.monotonic() - self._noted_at))
        return self._remaining

    def begin(self) -> None:
        """Say that the tool's code is loaded."""
        self._note(self.ask("begin"))

    def submit(self, request: str, **arguments: Any) -> Any:
        """Make a request that spends budget. None means that the budget ended."""
        answer = self.ask(request, **arguments)
        self._note(0 if answer is None else answer["remaining"])
        return answer

    def _note(self, remaining: float) -> None:
        self._remaining, self._noted_at = remaining, time.monotonic()


def plain_points(given: Any) -> Optional[List[List[float]]]:
    """Lists of x and y, or None if that is not what was given."""
    if isinstance(given, (str, bytes, dict, set)):
        return None
    try:
        rows = given.to_numpy() if hasattr(given, "to_numpy") else given
        return [[_number(point[0]), _number(point[1])] for point in islice(rows, _MAX_POINTS)]
    except (TypeError, ValueError, LookupError, OverflowError):
        return None


def _number(value: Any) -> float:
    if isinstance(value, (str, bytes)):
        raise TypeError("Text is not a coordinate.")
    return float(value)
