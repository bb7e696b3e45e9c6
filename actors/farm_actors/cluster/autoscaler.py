"""Asks Ray's autoscaler for nodes, and whether any are coming."""

import math
import time
from contextlib import suppress
from typing import ClassVar

from ray.exceptions import RpcError

from farm.engine.scheduling.demand import SimulatorDemand
from farm_actors.cluster import ray_internals
from farm_actors.cluster.start import is_local

_ASK_EVERY_S = 2.0
_TIMEOUT_S = 5


class AutoscalerRequest:
    """Asks for room for simulators, each of which needs `footprint`."""

    # A cluster holds one request, so it has to carry the needs of every pool.
    _bundles: ClassVar[dict["AutoscalerRequest", list[dict[str, float]]]] = {}

    def __init__(self, footprint: dict[str, float]) -> None:
        self._footprint = footprint
        self._demand = SimulatorDemand(time.monotonic)
        self._standing, self._looked_at = 0, 0.0

    def update(self, simulators: int) -> None:
        """Keep the request up to date. Call often, with the number that could be driving."""
        if time.monotonic() - self._looked_at > _ASK_EVERY_S:
            self._looked_at = time.monotonic()
            others = sum(map(len, self._bundles.values())) - self._standing
            refused = _refused() if self._standing else None
            self._request(self._demand.next(simulators, refused and refused - others))

    def withdraw(self) -> None:
        """Take the request back, since it outlives the process that made it."""
        self._request(0)

    def _request(self, simulators: int) -> None:
        if simulators != self._standing:
            from ray.autoscaler.sdk import request_resources

            self._bundles[self] = [self._footprint] * simulators
            request_resources(bundles=[bundle for own in self._bundles.values() for bundle in own])
            self._standing = simulators


class ComingNodes:
    """Keeps track of when the autoscaler was starting nodes."""

    def __init__(self) -> None:
        self._seen_at = -math.inf

    def seen_ago_s(self) -> float:
        """Look again, and say how long ago that last was."""
        with suppress(RpcError):
            if not is_local() and ray_internals.has_pending_nodes(_TIMEOUT_S):
                self._seen_at = time.monotonic()
        return time.monotonic() - self._seen_at


def _refused() -> int | None:
    try:
        return ray_internals.refused_bundles(_TIMEOUT_S) or None
    except RpcError:
        return None
