"""Carries the news of a partition's writer to the farm's one `Monitor`, which is in another process."""

import pickle
from collections import deque
from collections.abc import Callable
from typing import Any

from farm.driving.oracle.records import TestRecord
from farm.engine.campaign.runs import RunKey
from farm.operations.monitoring.monitor import Monitor


class MonitorRelay:
    """Stands in for the monitor, and keeps the calls that it gets until they are taken. It is thread-safe."""

    def __init__(self, partition: int) -> None:
        self.paused_jobs: set[str] = set()
        self._partition = partition
        self._calls: deque[tuple[str, tuple[Any, ...]]] = deque()

    def __getattr__(self, name: str) -> Callable[..., None]:
        return lambda *arguments: self._calls.append((name, arguments))

    def test_recorded(self, job: str, key: RunKey, record: TestRecord) -> None:
        """Only an OBE is drawn, so other tests go without their road and trace."""
        if record.finding.obe is None:
            record = record._replace(road_points=b"", finding=record.finding._replace(trace=None))
        self._calls.append(("test_recorded", (job, key, record)))

    def flushed(self, *arguments: Any) -> None:
        """One writer's success must not hide another's failure."""
        self._calls.append(("flushed", (*arguments, self._partition + 1)))

    def take(self) -> bytes | None:
        """The calls since the last time, if there were any, for `deliver`."""
        calls = [self._calls.popleft() for _ in range(len(self._calls))]
        return pickle.dumps(calls) if calls else None


def deliver(calls: bytes, monitor: Monitor) -> None:
    """Make the calls that a relay has kept."""
    for name, arguments in pickle.loads(calls):
        getattr(monitor, name)(*arguments)
