"""How many simulators to ask an autoscaler for."""

import math
from collections.abc import Callable

# Two rounds of Ray's autoscaler, which never says yes: it only reports a refusal.
_VERDICT_S = 12.0
_FORGET_AFTER_S = 600.0


class SimulatorDemand:
    """Finds the largest request, up to the demand, that the autoscaler grants.

    Ray grants all of a request or none and doesn't tell its limit, so the limit is found by bisection.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._asked, self._asked_at = 0, 0.0
        self._granted = 0
        self._refused: int | None = None
        self._refused_at = 0.0

    def next(self, demand: int, refused: int | None) -> int:
        """Call every few seconds, with the size of the request that the autoscaler is refusing, if any."""
        now = self._clock()
        if refused == self._asked:
            self._refused, self._refused_at = refused, now
            self._granted = self._granted if self._granted < refused else 0
        elif self._asked > self._granted:
            if now - self._asked_at < _VERDICT_S:
                return self._asked
            self._granted = self._asked
        if self._refused and (self._refused <= self._granted or now - self._refused_at > _FORGET_AFTER_S):
            self._refused = None
        if (wanted := self._within_reach(demand)) != self._asked:
            self._asked, self._asked_at = wanted, now
        return wanted

    def _within_reach(self, demand: int) -> int:
        if self._refused is None or demand <= self._granted:
            return demand
        # The geometric middle, so that a small cluster is soon asked for something that it can give.
        middle = max(self._granted + 1, math.isqrt(self._granted * self._refused or self._refused))
        return min(demand, middle if middle < self._refused else max(1, self._granted))
