"""What a generator task is told, and what the scheduler keeps of it for the job's executor."""

from pathlib import Path
from typing import NamedTuple

from ray.actor import ActorHandle

from farm.driving.campaign.tool import Tool
from farm.driving.scenario.setup import Setup
from farm.engine.recovery.attempts import AttemptId, Ending, Progress
from farm_actors.cluster import nodes
from farm_actors.cluster.shipping import ShippedFiles

OUTPUT_FILE = "output"


class Worker(NamedTuple):
    """The process that a run is in."""

    node_id: str
    node: str
    pid: int
    started_at: float


class Closed(NamedTuple):
    """What the scheduler knew of an attempt. `ending` is set if it ended itself, or has to be stopped."""

    worker: Worker | None = None
    ending: Ending | None = None
    generation_s: float = 0.0
    diverged: bool = False


class RunRequest(NamedTuple):
    """Everything that a generator task needs for one attempt.

    `own_folder` is the place of `run.dir` in the results, where those are on the origin of `files`.
    On a node with less than `free_memory_share` free, the task doesn't begin, and answers `crowded`.
    """

    attempt_id: AttemptId
    tool: Tool
    setup: Setup
    seed: int
    stored: Progress
    restart_if_diverged: bool
    files: ShippedFiles
    own_folder: str | None
    scratch_name: str
    free_memory_share: float
    expected_bytes: int
    scheduler: ActorHandle
    metrics: ActorHandle
    sandboxed: bool


def scratch_folder(name: str) -> Path:
    """An attempt's temporary folder on this node."""
    return nodes.session_folder() / name
