"""How a farm's own actors are named and found, so that a driver in another process finds their successors."""

from itertools import count
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayError

from farm.core.errors import FarmError
from farm.engine.recovery.ports import ActorsLost
from farm_actors.cluster import nodes

CALL_TIMEOUT_S = 5.0
# Ray frees a killed actor's name only after a while, so a successor gets a later one.
_generations = count(1)


def options_for(farm_id: str, role: str) -> dict[str, Any]:
    """Ray's options for a role's next actor. It runs on this node, where the results are."""
    return {"name": f"{farm_id}-{role}-{next(_generations):09d}", **nodes.on(nodes.own_id())}


def find(farm_id: str, role: str) -> ActorHandle:
    """A role's newest actor. Raises `ActorsLost` while there is none."""
    try:
        names = [name for name in ray.util.list_named_actors() if name.startswith(f"{farm_id}-{role}-")]
        return ray.get_actor(max(names))
    except (ValueError, RayError):
        raise ActorsLost(f"Farm {farm_id} has no {role} actor.") from None


def answer_to(call: ray.ObjectRef, timeout_s: float = CALL_TIMEOUT_S) -> Any:
    """An actor's answer, for its owner, who must not wait on one that is frozen."""
    try:
        return ray.get(call, timeout=timeout_s)
    except RayError as error:
        raise FarmError(f"The farm's actors don't answer: {error}") from None
