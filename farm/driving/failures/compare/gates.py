"""The limits that make a comparison fail in CI."""

from collections.abc import Iterator
from typing import NamedTuple

from farm.core.wording import count_of
from farm.driving.failures.compare.pairs import Pair


class Gates(NamedTuple):
    """None is no limit. `worse_by` has a share for some qualities."""

    regressions: int | None
    failures: int | None
    worse_by: dict[str, float]

    def broken_by(self, pair: Pair) -> Iterator[str]:
        """A sentence for each limit that an agent is past. What could not be measured doesn't pass."""
        if self.regressions is not None and (count := len(pair.held_against)) > self.regressions:
            yield f"{count_of(count, 'road')} held against {pair.agent}, and {self.regressions} allowed."
        unpassed = sum(road.outcome(pair.agent) != "pass" for road in pair.roads)
        if self.failures is not None and unpassed > self.failures:
            yield f"{pair.agent} did not pass {count_of(unpassed, 'road')}, and {self.failures} allowed."
        for name, limit in self.worse_by.items():
            if name not in pair.changes:
                yield f"no road tells the {name} of both {pair.agent} and {pair.baseline}."
            elif (share := pair.changes[name].worse_by) > limit:
                yield f"{pair.agent} is {share:.0%} worse in {pair.figures_of(name)}; {limit:.0%} allowed."
