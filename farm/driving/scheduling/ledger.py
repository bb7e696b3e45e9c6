"""One run's account against its budget."""

from farm.driving.oracle.records import Finding
from farm.driving.scenario.setup import Setup

# Sums of seconds carry rounding error, and landing exactly on the budget must count.
_ROUNDING_S = 1e-6


class Ledger:
    """Charges tests in the order submitted. Once one doesn't fit, none does."""

    def __init__(self, setup: Setup, tests: int = 0, charged_s: float = 0.0) -> None:
        self._setup = setup
        self._budget = setup.budget
        self.tests = tests
        self.charged_s = charged_s
        self.exhausted = False

    @property
    def remaining(self) -> float:
        """What is left, in the budget's unit."""
        spent = self.tests if self._budget.kind == "tests" else self.charged_s
        return 0.0 if self.exhausted else max(0.0, self._budget.amount - spent)

    @property
    def used_ratio(self) -> float:
        """The spent share of the budget."""
        return 1 - self.remaining / self._budget.amount

    def least_cost(self, valid: bool) -> float:
        """The least that a road can cost, in the budget's unit."""
        if self._budget.kind == "simulated":
            return self._setup.test_charge_s if valid else self._setup.invalid_charge_s
        return 1.0 if self._budget.kind == "tests" else 0.0

    def could_afford(self, cost: float) -> bool:
        """Whether there is any point in driving roads that cost at least this much."""
        return not self.exhausted and cost <= self.remaining + _ROUNDING_S

    def charge(self, finding: Finding, wall_s: float) -> float | None:
        """Return the seconds charged for the next test, or None if it crosses the budget.

        `wall_s` is the run's whole time on the clock, less waiting. Under a test budget the seconds are
        simulated ones, which are recorded but limit nothing.
        """
        if self._budget.kind == "wall":
            seconds = max(0.0, wall_s - self.charged_s)
        elif finding.outcome == "invalid":
            seconds = self._setup.invalid_charge_s
        else:
            seconds = self._setup.test_charge_s + finding.duration_s
        if not self.could_afford(1 if self._budget.kind == "tests" else seconds):
            self.exhausted = True
            return None
        self.tests += 1
        self.charged_s += seconds
        return seconds
