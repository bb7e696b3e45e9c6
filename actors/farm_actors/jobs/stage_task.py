"""The task that carries out one attempt at a staged track's run."""

import tempfile
import time
import traceback
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import ray
from ray.actor import ActorHandle
from ray.exceptions import RayActorError

from farm.core.errors import FarmError
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.paths import Convert
from farm.engine.recovery.attempts import Attempt, Ended, Ending
from farm.engine.results.runs import RunRecord
from farm.engine.results.stages import StageRecord
from farm.engine.track import StagedTrack, StageInput
from farm_actors.cluster import nodes
from farm_actors.cluster.environment import restore_user_home
from farm_actors.cluster.shipping import ShippedFiles
from farm_actors.cluster.signals import hear_sigterm

Work = tuple[StagedTrack[Any], BaseCampaign, Any, frozenset[str]]
"""The track, the campaign, what the track has prepared for all its runs, and the sandboxed tools."""


# The job's driver decides what is tried again, so Ray's own retries are off.
@ray.remote(max_retries=0)
def run_stages(attempt: Attempt, work: Work, files: ShippedFiles, metrics: ActorHandle) -> Ended:
    """Carry out the stages that aren't stored yet, and send each to the metrics actor as it ends."""
    restore_user_home()
    hear_sigterm()
    node = nodes.own().name
    try:
        with ExitStack() as stack:
            ending = _carry_on(attempt, work, files.unpack(stack), metrics, node)
        return Ended(attempt.id, ending, node, worker_is_free=True)
    except RayActorError:
        return Ended(attempt.id, "abandoned", node)


def _carry_on(attempt: Attempt, work: Work, moved: Convert, metrics: ActorHandle, node: str) -> Ending:
    track, campaign, shared, sandboxed = work
    campaign, key = campaign.with_paths(moved), attempt.id.key
    done = metrics.stored_stages.remote(attempt.id).future().result() if attempt.stored.steps else []
    nodes.session_folder().mkdir(parents=True, exist_ok=True)

    def log(text: str) -> None:
        metrics.log.remote(attempt.id, node, "info", [line for line in text.splitlines() if line.strip()])

    for stage in track.stage_names(campaign)[len(done) :]:
        started = time.monotonic()
        with tempfile.TemporaryDirectory(dir=nodes.session_folder(), ignore_cleanup_errors=True) as scratch:
            try:
                given = StageInput(
                    key,
                    campaign.seed_of(key),
                    shared,
                    done,
                    Path(scratch),
                    key.tool in sandboxed,
                    attempt.id.job,
                    log,
                )
                rows = track.run_stage(stage, campaign, given)
            except Exception as error:
                cause = str(error) if isinstance(error, FarmError) else traceback.format_exc().strip()
                return RunRecord("crashed", f"Stage {stage} failed. {cause}")
        done.append(StageRecord(stage, rows, time.monotonic() - started, node))
        # `ray.get` would lend the task's CPUs to another run while it waits.
        metrics.add_stage.remote(attempt.id, done[-1]).future().result()
    return RunRecord("done")
