"""The farm's processes: shells that pass messages to the real code, as the Ray actors do."""

import itertools
import pickle
import zlib
from types import SimpleNamespace

from farm.driving.generators.link import AttemptAbandoned, SchedulerLink, pack_reply
from farm.driving.generators.overstay import attempt_ending
from farm.driving.generators.replay import Diverged, ReplayLink
from farm.driving.oracle.records import Finding
from farm.driving.scheduling.events import Charged
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.recorder import DrivingRecorder
from farm.driving.scheduling.scheduler import Scheduler
from farm.driving.scheduling.slots import Slots
from farm.engine.recovery.attempts import AttemptId
from farm.engine.recovery.faults import Fault
from farm.engine.results.runs import RunRecord
from tests.engine.recovery.simulation.disk import Disk, Writer

JOB = "job"
NODE = SimpleNamespace(id="node", name="node")


def generate(key, link, salt):
    """Each road depends on every earlier answer and on what remains, so any slip in a replay shows."""
    state = zlib.crc32(f"{key}{salt}".encode())
    while True:
        roads = [b"%d" % (state + number) for number in range(1 + state % 3)]
        reply = link.submit(roads, 0.0)
        if len(reply.answers) < len(roads):
            return
        state = zlib.crc32(repr(reply).encode(), state)


def rejection(road, setup):
    return "too sharp" if int(road) % 5 == 0 else ""


def drive(road):
    road = road if road.isdigit() else b"1"  # A probe's own road.
    return Finding("fail" if int(road) % 4 == 0 else "pass", duration_s=int(road) % 97 / 7, simulation_s=0.01)


class NoMonitor:
    def __getattr__(self, name):
        return lambda *args: None


class MetricsActor:
    def __init__(self, world, disk):
        self._world, self._disk, self._attempts = world, disk, itertools.count(1)
        self.recorder = DrivingRecorder(JOB, Writer(disk), NoMonitor())
        self.alive = True
        world.after(2, self._keep_flushing)

    def begin_run(self, key, afresh):
        return self.recorder.begin(AttemptId(JOB, key, next(self._attempts)), afresh)

    def record(self, events):
        for event in events:
            if self.alive and isinstance(event, Charged):
                self.recorder.add(*event)

    def stored(self, key, index):
        page = self._disk.tests[key][index - 1 : index + 2]
        rows = [(record.road_points, record.finding, record.charged_s) for record in page]
        return pickle.dumps(rows) if self.alive else None

    def _keep_flushing(self):
        if self.alive:
            self.recorder.flush()
            self._world.after(2, self._keep_flushing)


class SchedulerActor:
    """Its simulators answer even after they were given up, as frozen ones may."""

    def __init__(self, world, metrics, simulators):
        self._world, self.metrics = world, metrics
        self.policy = Scheduler(rejection, world.clock)
        self.alive, self._sending, self._waiting = True, False, {}
        for name in simulators:
            self.attach(name)

    @property
    def drained(self):
        return not self._sending and not self.policy.events

    def attach(self, name):
        member = self.policy.pool.member(name)
        member.node = NODE.name
        self.policy.pool.set_state(member, "idle")
        self.step()

    def open_run(self, attempt, setup):
        ledger = Ledger(setup, attempt.stored.steps, attempt.stored.charged_s)
        self.policy.open_run(attempt.id, setup, ledger, 0.0, NODE.name)

    def submit(self, attempt_id, roads, reply):
        if not self.alive or not (run := self.policy.runs.get(attempt_id)):
            return reply(None)
        self._waiting[run] = reply
        self.policy.submit(run, roads, 0.0)
        return self.step()

    def close_runs(self, attempt_ids):
        for run in filter(None, map(self.policy.runs.get, attempt_ids)):
            self.policy.close_run(run)
            if reply := self._waiting.pop(run, None):
                reply(None)

    def die(self):
        self.alive = False
        while self._waiting:
            self._waiting.popitem()[1](None)

    def step(self):
        if not self.alive:
            return
        for lease in self.policy.assign():
            self._world.after(self._world.random.uniform(0.05, 0.5), self._driven, lease)
        for run, findings in self.policy.answered:
            self._waiting.pop(run)(pack_reply(findings, run.ledger.remaining))
        self.policy.answered.clear()
        if self.policy.events and not self._sending:
            events, self.policy.events, self._sending = self.policy.events, [], True
            self._world.send(self._deliver, events)

    def _driven(self, lease):
        if self._world.now >= self._world.down_until:
            self.policy.complete(lease, [drive(road) for _, _, road in lease.roads()])
        elif lease.member.lease is lease:
            self.policy.complete(lease, [], Fault("The connection was refused."))
            self._world.after(
                0.1, lambda: lease.member.state == "starting" and self.attach(lease.member.name)
            )
        self.step()

    def _deliver(self, events):
        self.metrics.record(events)
        self._sending = False
        self.step()


class _Blocked(Exception):
    """The generator waits for a reply that has not come yet."""


class GeneratorTask:
    """In place of a thread that blocks, it runs from the top at each reply, and is given those so far."""

    def __init__(self, world, scheduler, attempt, campaign):
        self._world, self._scheduler, self.attempt = world, scheduler, attempt
        self._setup, self._restart = (
            campaign.setups[attempt.id.key.setup],
            campaign.on_divergence == "restart",
        )
        self._salt = world.random.random() if attempt.id.key.tool == "unseeded" else ""
        self._replies, self.ending = [], None
        world.send(self._begin)

    def _begin(self):
        self._scheduler.open_run(self.attempt, self._setup)
        self._run()

    def _run(self):
        if self.ending:
            return
        self._unread = list(reversed(self._replies))
        link = SchedulerLink(lambda roads, _: self._call(self._submit, roads), self._world.clock, 0.0, 0.0)
        fetch = lambda at: link.read(self._call(self._fetch, at))  # noqa: E731
        replay = ReplayLink(link, self._setup, self.attempt.stored.steps, fetch, self._restart)
        try:
            generate(self.attempt.id.key, replay, self._salt)
        except _Blocked:
            return
        except (AttemptAbandoned, Diverged):
            pass
        self.ending = attempt_ending(RunRecord("done"), link, replay)

    def _call(self, request, argument):
        if self._unread:
            return self._unread.pop()
        self._world.send(request, argument)
        raise _Blocked

    def _submit(self, roads):
        self._scheduler.submit(self.attempt.id, roads, lambda reply: self._world.send(self._hear, reply))

    def _fetch(self, index):
        self._world.send(self._hear, self._scheduler.metrics.stored(self.attempt.id.key, index))

    def _hear(self, reply):
        self._replies.append(reply)
        self._run()


class Farm:
    """The supervisor: it replaces whatever has died."""

    def __init__(self, world, campaign, simulators):
        self.world, self.disk = world, Disk(campaign)
        self.metrics = MetricsActor(world, self.disk)
        self.scheduler = SchedulerActor(world, self.metrics, [])
        self.tasks, self.driver_is_dead = [], False
        self._slots = Slots(simulators, {}, world.clock)
        self._keep_tending()

    def _keep_tending(self):
        if not self.metrics.alive:
            self.scheduler.die()
            self.metrics = MetricsActor(self.world, self.disk)
        if not self.scheduler.alive:
            self.scheduler = SchedulerActor(self.world, self.metrics, self._slots.by_name)
        view = self.scheduler.policy.pool_view()
        for vacancy in self._slots.vacate(view, [NODE], NODE.name, {}):
            self.scheduler.policy.let_go(*vacancy)
        for slot in self._slots.due(view, [NODE]):
            slot.filled = True
            self.scheduler.attach(slot.name)
        self.scheduler.step()
        self.world.after(self.world.random.uniform(0.2, 1), self._keep_tending)
