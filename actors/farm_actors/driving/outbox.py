"""Carries the scheduler's events to the metrics actor: in order, in batches, one message at a time."""

import asyncio
import pickle
import time
from collections.abc import Callable
from contextlib import suppress

from ray.actor import ActorHandle
from ray.exceptions import RayActorError

from farm.driving.scheduling.scheduler import Scheduler

_SEND_EVERY_S = 0.1
_SNAPSHOT_EVERY_S = 1.0
# Snapshots of a pool of thousands come less often, so that they take no more of the scheduler than this.
_SNAPSHOT_SHARE = 0.05
# With this many events unsent, generators wait for their answers, which keeps memory flat.
_BACKLOG = 2000


class Outbox:
    """Sends events and snapshots, and holds back the jobs whose results can't be written.

    `after_snapshot` is called after every snapshot, so that the scheduler acts on lifted holds.
    """

    def __init__(
        self, policy: Scheduler, metrics: ActorHandle, pool: int, after_snapshot: Callable[[], None]
    ) -> None:
        self._policy, self._metrics, self._pool = policy, metrics, pool
        self._after_snapshot = after_snapshot
        self._sending = asyncio.Lock()
        self._snapshot_every_s = _SNAPSHOT_EVERY_S
        self._task = asyncio.create_task(self._keep_sending())

    async def room(self) -> None:
        """Wait while the metrics actor lags."""
        while len(self._policy.events) > _BACKLOG:
            await asyncio.sleep(_SEND_EVERY_S)

    async def drain(self, snapshot: bool = False) -> None:
        """Return once the metrics actor has every event so far. Raises `RayActorError` if it has died."""
        async with self._sending:
            if snapshot:
                self._policy.report_waiting(self._policy.runs.values())
            events, self._policy.events = self._policy.events, []
            if not events and not snapshot:
                return
            started = time.thread_time()
            message = pickle.dumps((events, self._policy.snapshot() if snapshot else None))
            if snapshot:
                cost_s = time.thread_time() - started
                self._snapshot_every_s = max(_SNAPSHOT_EVERY_S, cost_s / _SNAPSHOT_SHARE)
            unwritable = await self._metrics.record.remote(message, self._pool)
        for job, share in self._policy.shares.jobs.items():
            share.hold("unwritable", job in unwritable)

    async def _keep_sending(self) -> None:
        snapshot_at = 0.0
        with suppress(RayActorError):
            while True:
                await asyncio.sleep(_SEND_EVERY_S)
                due = time.monotonic() >= snapshot_at
                await self.drain(snapshot=due)
                if due:
                    snapshot_at = time.monotonic() + self._snapshot_every_s
                    self._after_snapshot()
        # The metrics actor is dead, so drives are wasted until this scheduler is replaced with it.
        for share in self._policy.shares.jobs.values():
            share.hold("unwritable", True)
