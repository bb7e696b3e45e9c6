"""The farm's dealings with Ray's autoscaler."""

import time

import ray
from ray.exceptions import RpcError

from farm.driving.scheduling.demand import SimulatorDemand

_ASK_EVERY_S = 2.0
_TIMEOUT_S = 5


class AutoscalerRequest:
    """Asks for room for simulators, each of which needs `footprint`."""

    def __init__(self, footprint: dict[str, float]) -> None:
        self._footprint = footprint
        self._demand = SimulatorDemand(time.monotonic)
        self._standing, self._looked_at = 0, 0.0

    def update(self, simulators: int) -> None:
        """Call often, with the number that could be driving."""
        if time.monotonic() - self._looked_at > _ASK_EVERY_S:
            self._looked_at = time.monotonic()
            self._request(self._demand.next(simulators, _refused() if self._standing else None))

    def withdraw(self) -> None:
        """A request outlives the process that made it."""
        self._request(0)

    def _request(self, simulators: int) -> None:
        if simulators != self._standing:
            from ray.autoscaler.sdk import request_resources

            request_resources(bundles=[self._footprint] * simulators)
            self._standing = simulators


def nodes_are_coming() -> bool:
    """Whether the autoscaler is starting nodes."""
    from ray.autoscaler.v2.sdk import get_cluster_status

    try:
        status = get_cluster_status(ray.get_runtime_context().gcs_address, timeout=_TIMEOUT_S)
    except RpcError:
        return False
    return bool(status.pending_launches or status.pending_nodes)


def _refused() -> int | None:
    """The size of the request that the autoscaler can't meet. Ray's parsed status leaves this out."""
    from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply
    from ray.experimental.internal_kv import internal_kv_get_gcs_client

    try:
        reply = GetClusterStatusReply.FromString(internal_kv_get_gcs_client().get_cluster_status(_TIMEOUT_S))
    except RpcError:
        return None
    refusals = reply.autoscaling_state.infeasible_cluster_resource_constraints
    return sum(request.count for refusal in refusals for request in refusal.resource_requests) or None
