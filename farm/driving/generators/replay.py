"""Recovery's one mechanism: a restarted run is answered from its stored tests until it passes them."""

from collections import deque
from collections.abc import Callable

from farm.driving.generators.run import RESULT_FIELDS, Link, Reply
from farm.driving.oracle.records import Finding
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.ledger import Ledger

StoredTest = tuple[bytes, Finding, float]
"""Packed points, the finding, and the seconds charged."""


class Diverged(BaseException):
    """The restarted generator submitted another road than it did before, and has to start afresh."""


class ReplayLink:
    """Answers a generator from its stored tests, and then from the `live` link.

    `fetch` gives stored tests from an index on, as many as it likes at a time. At the first road that
    isn't the stored one, the run has `diverged`: it goes on live after all its stored tests, or with
    `restart` it ends.
    """

    def __init__(
        self,
        live: Link,
        setup: Setup,
        stored: int,
        fetch: Callable[[int], list[StoredTest]],
        restart: bool = False,
    ) -> None:
        self._live, self._stored, self._fetch = live, stored, fetch
        self._replayed, self._last = Ledger(setup), stored
        self._page: deque[StoredTest] = deque()
        self.restart, self.diverged = restart, False

    @property
    def replaying(self) -> bool:
        """Whether stored tests are still ahead."""
        return self._replayed.tests < self._stored and (self.restart or not self.diverged)

    def history(self) -> list[tuple[bytes, Finding]]:
        """The roads and findings that were stored when this attempt began."""
        tests: list[StoredTest] = []
        while len(tests) < self._stored and (page := self._fetch(len(tests) + 1)):
            tests += page
        return [(road, finding) for road, finding, _ in tests[: self._stored]]

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        """Answer a batch, which may begin among the stored tests and end among new ones."""
        answers: list[Finding] = []
        while self.replaying and len(answers) < len(roads):
            if finding := self._replay(roads[len(answers)]):
                answers.append(finding)
        indices = [*range(self._replayed.tests - len(answers) + 1, self._replayed.tests + 1)]
        if len(answers) == len(roads):
            return Reply(answers, self._replayed.remaining, indices)
        fresh, remaining, _ = self._live.submit(roads[len(answers) :], 0.0 if answers else generation_s)
        indices += range(self._last + 1, self._last + 1 + len(fresh))
        self._last += len(fresh)
        return Reply(answers + fresh, remaining, indices)

    def _replay(self, road: bytes | None) -> Finding | None:
        if not self._page:
            self._page.extend(self._fetch(self._replayed.tests + 1))
        if self.diverged or not self._page or self._page[0][0] != (road or b""):
            self.diverged = True
            if self.restart:
                raise Diverged
            return None
        _, finding, charged_s = self._page.popleft()
        self._replayed.tests += 1
        self._replayed.charged_s += charged_s
        return Finding(*finding[:RESULT_FIELDS])  # No more than a live answer holds.
