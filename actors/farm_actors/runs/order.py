"""What a generator task is told, and what it answers."""

from pathlib import Path
from typing import Literal, NamedTuple

from ray.actor import ActorHandle

from farm.campaign.setup import Setup
from farm.campaign.tool import Tool
from farm.results.records import RunRecord
from farm.scheduling.runs import Ticket
from farm_actors import nodes
from farm_actors.shipping import Shipment

OUTPUT_FILE = "output"

Ending = RunRecord | Literal["diverged", "disowned", "crowded"]


class Worker(NamedTuple):
    """The process that a run is in."""

    node_id: str
    node: str
    pid: int
    started_at: float


class Order(NamedTuple):
    """`own_folder` is the place of `run.dir` in the results, where those are on the shipment's origin.

    On a node with less than `free_memory_share` free, the task doesn't begin, and answers `crowded`.
    """

    ticket: Ticket
    tool: Tool
    setup: Setup
    seed: int
    stored: tuple[int, float, float]
    shipment: Shipment
    own_folder: str | None
    scratch_name: str
    free_memory_share: float
    scheduler: ActorHandle
    metrics: ActorHandle


def scratch_folder(name: str) -> Path:
    """An attempt's temporary folder on this node."""
    return nodes.session_folder() / name
