"""How much one run may spend, and how that is written."""

import math
import re
from dataclasses import dataclass
from typing import Literal

from farm.core.durations import format_seconds, parse_seconds
from farm.core.errors import InputError

BudgetKind = Literal["tests", "simulated", "wall"]

# The 2021 competition ran about 150 tests in two hours.
TYPICAL_TEST_S = 48.0


@dataclass(frozen=True)
class Budget:
    """An amount of tests, of simulated seconds or of seconds on the clock."""

    kind: BudgetKind
    amount: float

    def __post_init__(self) -> None:
        if not 0 < self.amount < math.inf:
            raise InputError(
                f"The budget is {self.amount:g}; use more than 0 "
                "(150 tests resembles a two-hour competition run)."
            )

    @classmethod
    def parse(cls, text: str) -> "Budget":
        """Read `150 tests`, `2h` or `10m wall`."""
        cleaned = text.strip().lower()
        if tests := re.fullmatch(r"(\d+|\d{1,3}(?:[,_ ]\d{3})+)\s*tests?", cleaned):
            return cls("tests", float(re.sub(r"\D", "", tests[1])))
        kind: BudgetKind = "wall" if cleaned.endswith("wall") else "simulated"
        try:
            seconds = parse_seconds(cleaned.removesuffix(kind))
        except InputError:
            raise InputError(
                f"'{text}' is not a budget; write '150 tests', '2h' (simulated time) or '10m wall'."
            ) from None
        return cls(kind, seconds)

    @property
    def typical_s(self) -> float:
        """The budget in seconds, for comparing budgets of different kinds."""
        return self.amount * TYPICAL_TEST_S if self.kind == "tests" else self.amount

    def __str__(self) -> str:
        if self.kind == "tests":
            return f"{self.amount:.0f} tests"
        return format_seconds(self.amount) + (" wall" if self.kind == "wall" else "")
