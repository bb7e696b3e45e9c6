"""One agent against the baseline, road by road, and how sure the difference is."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from farm.core.wording import count_of
from farm.driving.failures.compare import qualities
from farm.driving.oracle.records import Finding
from farm.driving.scenario.packing import Test
from farm.driving.scenario.roads.points import Points, unpack_points

SIGNIFICANT = 0.05
# A baseline that passes no more than this share of the roads leaves nothing to regress from.
_BLIND_UP_TO = 0.1
TEST = "exact McNemar test"

Change = Literal["same", "regressed", "fixed", "flaky", "error"]


@dataclass(frozen=True, eq=False)
class DrivenRoad:
    """A road with each agent's drives of it. There are several where a disagreement was driven again."""

    id: str
    test: Test
    drives: Mapping[str, list[Finding]]

    @property
    def points(self) -> Points:
        """Those of its road."""
        return unpack_points(self.test.tobytes())

    def outcome(self, agent: str) -> str:
        """That of the agent's first drive."""
        return self.drives[agent][0].outcome

    def change(self, baseline: str, agent: str) -> Change:
        """A disagreement counts only if every further drive with a verdict repeats it, and some did."""
        first = self.outcome(baseline), self.outcome(agent)
        if not set(first) <= {"pass", "fail"}:
            return "error"
        if first[0] == first[1]:
            return "same"
        for name in (baseline, agent):
            if again := {finding.outcome for finding in self.drives[name][1:]}:
                if again == {"error"}:
                    return "error"
                if again - {"error"} != {self.outcome(name)}:
                    return "flaky"
        return "regressed" if first[1] == "fail" else "fixed"


@dataclass(frozen=True)
class Pair:
    """An agent and the baseline. `searched` roads were chosen to differ, so they stay out of the test."""

    baseline: str
    agent: str
    roads: list[DrivenRoad]
    searched: list[DrivenRoad] = field(default_factory=list)

    def having(self, *changes: Change) -> list[DrivenRoad]:
        """The given roads with any of these changes."""
        return [road for road in self.roads if road.change(self.baseline, self.agent) in changes]

    @property
    def compared(self) -> list[DrivenRoad]:
        """The given roads on which both have a verdict."""
        return self.having("same", "regressed", "fixed", "flaky")

    @property
    def found(self) -> list[DrivenRoad]:
        """The new roads on which the agent fails and the baseline doesn't."""
        return [road for road in self.searched if road.change(self.baseline, self.agent) == "regressed"]

    @property
    def held_against(self) -> list[DrivenRoad]:
        """What the gate counts. An error may hide a regression, unless the other side rules that out."""
        unknown = [
            road
            for road in self.having("error")
            if road.outcome(self.baseline) != "fail" and road.outcome(self.agent) != "pass"
        ]
        return [*self.having("regressed"), *self.found, *unknown]

    @property
    def is_blind(self) -> bool:
        """Whether the baseline passes so little that no agent, however bad, could do much worse."""
        return len(self.compared) - self.failures(self.baseline) <= _BLIND_UP_TO * len(self.compared)

    @property
    def p_value(self) -> float:
        """The two-sided chance of so uneven a split of the disagreements, if neither were safer."""
        from scipy.stats import binomtest

        regressed, fixed = len(self.having("regressed")), len(self.having("fixed"))
        return float(binomtest(regressed, regressed + fixed).pvalue) if regressed + fixed else 1.0

    @cached_property
    def changes(self) -> dict[str, qualities.Change]:
        """How the agent's driving differs from the baseline's."""
        return qualities.changes(
            [(one.drives[self.baseline][0], one.drives[self.agent][0]) for one in self.compared]
        )

    def figures_of(self, name: str) -> str:
        """Such as `progress (3.6 km/h against 41.2)`."""
        change, quality = self.changes[name], qualities.QUALITIES[name]
        return f"{quality.title} ({change.agent:.3g} {quality.unit} against {change.baseline:.3g})"

    def failures(self, agent: str) -> int:
        """How many of the compared roads one of the two failed at the first drive."""
        return sum(road.outcome(agent) == "fail" for road in self.compared)

    def sentence(self) -> str:
        """Which is safer, and how sure that is."""
        regressed, fixed, p = len(self.having("regressed")), len(self.having("fixed")), self.p_value
        if not self.compared:
            return f"{self.agent} and {self.baseline} can't be compared: no road has a verdict for both."
        safer, other = (self.baseline, self.agent) if regressed > fixed else (self.agent, self.baseline)
        if p < SIGNIFICANT:
            claim = f"{safer} is safer than {other}"
        elif regressed == fixed:
            claim = f"Neither {self.baseline} nor {self.agent} is safer on these roads"
        else:
            claim = f"{safer} looks safer than {other}, but that may be chance"
        worse = [self.figures_of(name) for name, change in self.changes.items() if change.is_clearly_worse]
        but = f" {self.agent} is clearly worse in {' and in '.join(worse)}." * bool(worse)
        return (
            f"{claim}: of {count_of(len(self.compared), 'road')}, {self.agent} fails "
            f"{self.failures(self.agent)} and {self.baseline} {self.failures(self.baseline)}, "
            f"with {regressed} regressed and {fixed} fixed "
            f"({TEST}, {'p < 0.001' if p < 0.001 else f'p = {p:.3f}'}).{but}"
        )

    def as_json(self) -> dict[str, Any]:
        """The line of `--json`."""
        return {
            "agent": self.agent,
            "baseline": self.baseline,
            "tests": len(self.compared),
            "failed": self.failures(self.agent),
            "baseline_failed": self.failures(self.baseline),
            "regressed": [road.id for road in self.having("regressed")],
            "fixed": [road.id for road in self.having("fixed")],
            "p_value": self.p_value,
            "flaky": [road.id for road in self.having("flaky")],
            "errors": [road.id for road in self.having("error")],
            "found": [road.id for road in self.found],
            "qualities": {name: change._asdict() for name, change in self.changes.items()},
            "worse": [name for name, change in self.changes.items() if change.is_clearly_worse],
        }
