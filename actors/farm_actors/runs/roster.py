"""A job's generator tasks, as their driver sees them."""

import logging
import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import ray
from ray.exceptions import OutOfMemoryError, RayError, RayTaskError, RuntimeEnvSetupError

from farm.campaign.campaign import RunKey
from farm.campaign.paths import needed_by
from farm.logs import about
from farm.planning.plan import Plan
from farm.results import layout
from farm.results.records import RunRecord
from farm.results.store import is_uri
from farm.scheduling.headcount import Headcount
from farm.scheduling.runs import Ticket
from farm_actors import nodes
from farm_actors.runs.backlog import MAX_LOSSES, Backlog, History
from farm_actors.runs.order import Ending, Order
from farm_actors.runs.placement import is_only_computing, placement_of
from farm_actors.runs.reaping import reap
from farm_actors.scheduler import Closed
from farm_actors.shipping import ship
from farm_actors.supervisor import Actors

_log = logging.getLogger("farm")
# Ray starts to kill workers at 5%, and runs that have just begun are still growing.
FREE_MEMORY_SHARE = 0.15


class _Task(NamedTuple):
    ticket: Ticket
    scratch_name: str


class Roster:
    """Starts, stops and replaces them. `ask` waits for an actor's answer."""

    def __init__(self, job: str, plan: Plan, ask: Callable[[ray.ObjectRef], Any]) -> None:
        self._job, self._plan, self._ask = job, plan, ask
        self._campaign = campaign = plan.campaign
        tools = {name: tool for name, tool in campaign.tools.items() if name not in plan.finished_tools}
        self._placements = {
            name: placement_of(job, name, tool, campaign.simulator) for name, tool in tools.items()
        }
        self._shipment = ship(path for tool in tools.values() for path in needed_by(tool))
        self._histories: defaultdict[RunKey, History] = defaultdict(History)
        self.active: dict[ray.ObjectRef, _Task] = {}
        self.backlog = Backlog((), {})
        self.headcount = Headcount(campaign.parallel_runs, time.monotonic, is_only_computing(campaign))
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
        ticket, stored = attempt
        if history.is_hopeless(stored[0]):
            error = f"The generator's process was lost {MAX_LOSSES} times without progress. {history.loss}"
            self._record_end(ticket, "", RunRecord("crashed", error, stored[2]))
            return True
        history.attempts += 1
        history.started_at, history.afresh, history.loss = history.started_at or time.time(), False, None
        order = self._order(ticket, stored)
        placement = self._placements[key.tool]
        call = placement.task.options(**placement.options, **nodes.off(avoid)).remote(order)
        self.active[call] = _Task(ticket, order.scratch_name)
        return True

    def collect(self, timeout_s: float) -> None:
        """Wait for tasks to end, and deal with those that have."""
        if not self.active:
            time.sleep(timeout_s)
        elif ray.wait(list(self.active), timeout=timeout_s)[0]:
            for call in ray.wait(list(self.active), num_returns=len(self.active), timeout=0)[0]:
                self._finish(call)

    def stop(self, tickets: list[Ticket] | None = None) -> None:
        """Kill the tasks of some runs, or of all, and record how they ended."""
        calls = [call for call, task in self.active.items() if tickets is None or task.ticket in tickets]
        attempts = [self.active[call].ticket.attempt for call in calls]
        for call, closed in zip(
            calls, self._ask(self._actors.scheduler.close_runs.remote(attempts)), strict=True
        ):
            task = self.active.pop(call)
            ray.cancel(call, force=True)
            if closed.worker:
                reap(closed.worker, task.scratch_name)
            self._settle(task.ticket, closed, closed.ending or RunRecord("cancelled"))

    def abandon(self) -> None:
        """Kill every task without a word to the actors, which are gone."""
        for call in self.active:
            ray.cancel(call, force=True)
        self.active.clear()

    def _finish(self, call: ray.ObjectRef) -> None:
        task = self.active[call]
        (closed,) = self._ask(self._actors.scheduler.close_runs.remote([task.ticket.attempt]))
        del self.active[call]
        ending: Ending | None = closed.ending
        try:
            ending = ray.get(call)
            self.backlog.note_free_worker(task.ticket.key)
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
                self._histories[task.ticket.key].loss = cause + (
                    f" Its last output:\n{printed}" if printed else ""
                )
        self._settle(task.ticket, closed, ending or "disowned")

    def _settle(self, ticket: Ticket, closed: Closed, ending: Ending) -> None:
        node = closed.worker.node if closed.worker else ""
        if isinstance(ending, RunRecord):
            self._record_end(
                ticket, node, ending._replace(generation_s=max(ending.generation_s, closed.generation_s))
            )
            return
        if ending == "crowded":
            self._put_off(ticket)
            return
        if ending == "diverged":
            self._histories[ticket.key].afresh = True
            message = "It did not repeat its stored tests, so they move to superseded/ and it starts afresh."
        else:
            message = "Its process was lost, so it starts again and is answered from its stored tests."
        _log.warning(message, extra=about(self._campaign.name, ticket.key, node))
        self._actors.metrics.log.remote(ticket, node, "warning", [message])
        self.backlog.put_first(ticket.key)

    def _put_off(self, ticket: Ticket) -> None:
        history = self._histories[ticket.key]
        history.attempts -= 1
        history.started_at = history.started_at if history.attempts else None
        self._actors.metrics.put_off_run.remote(ticket)
        self.backlog.put_first(ticket.key)
        self._note_shortage()

    def _note_shortage(self) -> None:
        self.headcount.note_shortage(len(self.active))
        if not self._said_crowded:
            self._said_crowded = True
            _log.warning("Memory is short, so fewer runs go at once, and simulators may be idle.")

    def _record_end(self, ticket: Ticket, node: str, record: RunRecord) -> None:
        history = self._histories[ticket.key]
        record = record._replace(
            started_at=history.started_at, ended_at=time.time(), attempts=history.attempts
        )
        tests = self._ask(self._actors.metrics.end_run.remote(ticket, node, record))
        cause = (record.error or "").rpartition("\n")[2]
        _log.log(
            logging.WARNING if record.error else logging.INFO,
            f"Ended as {record.status} with {tests} tests. {cause}".strip(),
            extra=about(self._campaign.name, ticket.key, node),
        )

    def _order(self, ticket: Ticket, stored: tuple[int, float, float]) -> Order:
        key, location = ticket.key, self._plan.location
        tool = self._campaign.tools[key.tool]
        return Order(
            ticket=ticket,
            tool=tool,
            setup=self._campaign.setups[key.setup],
            seed=self._campaign.seed_of(key),
            stored=stored,
            shipment=self._shipment.only(needed_by(tool)),
            own_folder=None if is_uri(location) else f"{location}/{layout.own_folder(key)}",
            scratch_name=f"run-{uuid.uuid4().hex[:12]}",
            # One run has to go on, or the job would never end.
            free_memory_share=FREE_MEMORY_SHARE if self.active else 0.0,
            scheduler=self._actors.scheduler,
            metrics=self._actors.metrics,
        )
