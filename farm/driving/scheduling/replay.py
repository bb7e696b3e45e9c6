"""Recovery's one mechanism: a restarted run is answered from its stored tests until it passes them."""

from collections import deque
from collections.abc import Callable

from farm.driving.generator.run import RESULT_FIELDS, Link, Reply
from farm.driving.records import Finding
from farm.driving.scheduling.ledger import Ledger
from farm.driving.setup import Setup

StoredTest = tuple[bytes, Finding, float]
"""Packed points, the finding, and the seconds charged."""


class Diverged(BaseException):
    """The restarted generator submitted another road than it did before."""


class ReplayLink:
    """Answers a generator from its stored tests, and then from the `live` link.

    `fetch` gives stored tests from an index on, as many as it likes at a time.
    """

    def __init__(
        self, live: Link, setup: Setup, stored: int, fetch: Callable[[int], list[StoredTest]]
    ) -> None:
        self._live, self._stored, self._fetch = live, stored, fetch
        self._replayed = Ledger(setup)
        self._page: deque[StoredTest] = deque()
        self.diverged = False

    @property
    def replaying(self) -> bool:
        """Whether stored tests are still ahead."""
        return self._replayed.tests < self._stored

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        """Answer a batch, which may begin among the stored tests and end among new ones."""
        answers: list[Finding] = []
        while self.replaying and len(answers) < len(roads):
            answers.append(self._replay(roads[len(answers)]))
        if len(answers) == len(roads):
            return Reply(answers, self._replayed.remaining)
        fresh, remaining = self._live.submit(roads[len(answers) :], 0.0 if answers else generation_s)
        return Reply(answers + fresh, remaining)

    def _replay(self, road: bytes | None) -> Finding:
        if not self._page:
            self._page.extend(self._fetch(self._replayed.tests + 1))
        if self.diverged or not self._page or self._page[0][0] != (road or b""):
            self.diverged = True
            raise Diverged
        _, finding, charged_s = self._page.popleft()
        self._replayed.tests += 1
        self._replayed.charged_s += charged_s
        return Finding(*finding[:RESULT_FIELDS])  # No more than a live answer holds.
