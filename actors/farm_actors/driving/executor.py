"""A job's generator tasks, as their driver sees them."""

import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError, RuntimeEnvSetupError

from farm.core.logs import about
from farm.driving.campaign.paths import needed_by
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan
from farm.engine.recovery.attempts import AttemptId
from farm.engine.results import layout
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import is_uri
from farm.engine.scheduling.backlog import MAX_LOSSES, Backlog, History
from farm.engine.scheduling.run_limit import RunLimit
from farm_actors.cluster import nodes
from farm_actors.cluster.shipping import ship
from farm_actors.driving.messages import Ending, RunRequest
from farm_actors.driving.placement import is_only_computing, placement_of
from farm_actors.driving.reaping import reap
from farm_actors.driving.scheduler import Closed
from farm_actors.launch.supervisor import Actors

_log = logging.getLogger("farm")
# Ray starts to kill workers at 5%, and runs that have just begun are still growing.
FREE_MEMORY_SHARE = 0.15


class _Task(NamedTuple):
    attempt_id: AttemptId
    scratch_name: str


class RunTasks:
    """Starts, stops and replaces them. `ask` waits for an actor's answer."""

    def __init__(self, job: str, plan: Plan, ask: Callable[[ray.ObjectRef], Any]) -> None:
        self._job, self._plan, self._ask = job, plan, ask
        self._campaign = campaign = plan.campaign
        tools = {name: tool for name, tool in campaign.tools.items() if name not in plan.finished_tools}
        self._placements = {
            name: placement_of(job, name, tool, campaign.simulator) for name, tool in tools.items()
        }
        self._files = ship(path for tool in tools.values() for path in needed_by(tool))
        self._histories: defaultdict[RunKey, History] = defaultdict(History)
        self.active: dict[ray.ObjectRef, _Task] = {}
        self.backlog = Backlog((), {})
        self.run_limit = RunLimit(campaign.parallel_runs, time.monotonic, is_only_computing(campaign))
        self._said_crowded = False

    def carry_on(self, actors: Actors, unfinished: list[RunKey]) -> None:
        """Begin, or begin again with new actors."""
        self._actors = actors
        groups = {name: placement.group for name, placement in self._placements.items()}
        self.backlog = Backlog(unfinished, groups)

    def start_next(self, avoid: list[str]) -> bool:
        """Start a run from the backlog, off the given nodes. False while results can't be written."""
        key = self.backlog.take()
        history = self._histories[key]
        attempt = self._ask(self._actors.metrics.begin_run.remote(self._job, key, history.afresh))
        if attempt is None:
            self.backlog.put_first(key)
            return False
        attempt_id, stored = attempt
        if history.is_hopeless(stored[0]):
            error = f"The generator's process was lost {MAX_LOSSES} times without progress. {history.loss}"
            self._record_end(attempt_id, "", RunRecord("crashed", error, stored[2]))
            return True
        history.attempts += 1
        history.started_at, history.afresh, history.loss = history.started_at or time.time(), False, None
        request = self._request(attempt_id, stored)
        placement = self._placements[key.tool]
        call = placement.task.options(**placement.options, **nodes.off(avoid)).remote(request)
        self.active[call] = _Task(attempt_id, request.scratch_name)
        return True

    def collect(self, timeout_s: float) -> None:
        """Wait for tasks to end, and deal with those that have."""
        if not self.active:
            time.sleep(timeout_s)
        elif ray.wait(list(self.active), timeout=timeout_s)[0]:
            for call in ray.wait(list(self.active), num_returns=len(self.active), timeout=0)[0]:
                self._finish(call)

    def stop(self, attempt_ids: list[AttemptId] | None = None) -> None:
        """Kill the tasks of some runs, or of all, and record how they ended."""
        calls = [
            call
            for call, task in self.active.items()
            if attempt_ids is None or task.attempt_id in attempt_ids
        ]
        attempts = [self.active[call].attempt_id.attempt for call in calls]
        for call, closed in zip(
            calls, self._ask(self._actors.scheduler.close_runs.remote(attempts)), strict=True
        ):
            task = self.active.pop(call)
            ray.cancel(call, force=True)
            if closed.worker:
                reap(closed.worker, task.scratch_name)
            self._settle(task.attempt_id, closed, closed.ending or RunRecord("cancelled"))

    def abandon(self) -> None:
        """Kill every task without a word to the actors, which are gone."""
        for call in self.active:
            ray.cancel(call, force=True)
        self.active.clear()

    def _finish(self, call: ray.ObjectRef) -> None:
        task = self.active[call]
        (closed,) = self._ask(self._actors.scheduler.close_runs.remote([task.attempt_id.attempt]))
        del self.active[call]
        ending: Ending | None = closed.ending
        try:
            ending = ray.get(call)
            self.backlog.note_free_worker(task.attempt_id.key)
        except RuntimeEnvSetupError as error:
            ending = RunRecord(
                "crashed", f"The tool's packages could not be installed.\n{str(error)[-4000:]}"
            )
        except RayError as error:
            if isinstance(error, OutOfMemoryError):
                self._note_shortage()
            if ending is None:
                printed = reap(closed.worker, task.scratch_name) if closed.worker else ""
                cause = (
                    str(error) if isinstance(error, RayTaskError) else f"Ray reports {type(error).__name__}."
                )
                self._histories[task.attempt_id.key].loss = cause + (
                    f" Its last output:\n{printed}" if printed else ""
                )
        self._settle(task.attempt_id, closed, ending or "abandoned")

    def _settle(self, attempt_id: AttemptId, closed: Closed, ending: Ending) -> None:
        node = closed.worker.node if closed.worker else ""
        if isinstance(ending, RunRecord):
            self._record_end(
                attempt_id, node, ending._replace(generation_s=max(ending.generation_s, closed.generation_s))
            )
            return
        if ending == "crowded":
            self._put_off(attempt_id)
            return
        if ending == "diverged":
            self._histories[attempt_id.key].afresh = True
            message = "It did not repeat its stored tests, so they move to superseded/ and it starts afresh."
        else:
            message = "Its process was lost, so it starts again and is answered from its stored tests."
        _log.warning(message, extra=about(self._campaign.name, attempt_id.key, node))
        self._actors.metrics.log.remote(attempt_id, node, "warning", [message])
        self.backlog.put_first(attempt_id.key)

    def _put_off(self, attempt_id: AttemptId) -> None:
        history = self._histories[attempt_id.key]
        history.attempts -= 1
        history.started_at = history.started_at if history.attempts else None
        self._actors.metrics.put_off_run.remote(attempt_id)
        self.backlog.put_first(attempt_id.key)
        self._note_shortage()

    def _note_shortage(self) -> None:
        self.run_limit.note_shortage(len(self.active))
        if not self._said_crowded:
            self._said_crowded = True
            _log.warning("Memory is short, so fewer runs go at once, and simulators may be idle.")

    def _record_end(self, attempt_id: AttemptId, node: str, record: RunRecord) -> None:
        history = self._histories[attempt_id.key]
        record = record._replace(
            started_at=history.started_at, ended_at=time.time(), attempts=history.attempts
        )
        tests = self._ask(self._actors.metrics.end_run.remote(attempt_id, node, record))
        cause = (record.error or "").rpartition("\n")[2]
        _log.log(
            logging.WARNING if record.error else logging.INFO,
            f"Ended as {record.status} with {tests} tests. {cause}".strip(),
            extra=about(self._campaign.name, attempt_id.key, node),
        )

    def _request(self, attempt_id: AttemptId, stored: tuple[int, float, float]) -> RunRequest:
        key, location = attempt_id.key, self._plan.location
        tool = self._campaign.tools[key.tool]
        return RunRequest(
            attempt_id=attempt_id,
            tool=tool,
            setup=self._campaign.setups[key.setup],
            seed=self._campaign.seed_of(key),
            stored=stored,
            files=self._files.only(needed_by(tool)),
            own_folder=None if is_uri(location) else f"{location}/{layout.own_folder(key)}",
            scratch_name=f"run-{uuid.uuid4().hex[:12]}",
            # One run has to go on, or the job would never end.
            free_memory_share=FREE_MEMORY_SHARE if self.active else 0.0,
            scheduler=self._actors.scheduler,
            metrics=self._actors.metrics,
        )
