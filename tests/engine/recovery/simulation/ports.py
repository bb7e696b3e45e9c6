"""The driver's two ports, and the driver's own life."""

from farm.driving.scheduling.fair_share import JobShare
from farm.driving.scheduling.outage import stall_of
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.engine.recovery.attempts import Ended
from farm.engine.recovery.driver import Driver
from farm.engine.recovery.ports import ActorsLost, Outlook
from farm.engine.scheduling.backlog import Group
from farm.engine.scheduling.run_limit import RunLimit
from tests.engine.recovery.simulation.actors import JOB, GeneratorTask


class DriverDied(Exception):
    """The driver's process is gone, and can clear nothing up."""


class Port:
    def __init__(self, farm):
        self._farm, self._world = farm, farm.world

    def _ask(self, actor, method, *args):
        """A call and its answer. Either side may die before it, or between the two."""
        if self._farm.driver_is_dead:
            raise DriverDied
        self._world.sleep(self._world.delay())
        if self._farm.driver_is_dead:
            self._world.after(self._world.random.uniform(0, 3), lambda: actor.alive and method(*args))
            raise DriverDied
        answer = actor.alive and method(*args)
        self._world.sleep(self._world.delay() / 10)
        if not actor.alive:
            raise ActorsLost
        return answer


class Store(Port):
    def open_job(self):
        self.actor = self._farm.metrics
        return self._ask(self.actor, self.actor.recorder.hand_over)

    def begin_run(self, key, afresh):
        return self._ask(self.actor, self.actor.begin_run, key, afresh)

    def end_run(self, *args):
        return self._ask(self.actor, self.actor.recorder.end, *args)

    def flush(self, *_):
        return self._ask(self.actor, self.actor.recorder.flush)

    close_job = flush

    def write_trouble(self):
        return self._ask(self.actor, lambda: self.actor.recorder.trouble)

    def _ignore(self, *args):
        pass

    put_off_run = warn = show_status = _ignore


class Executor(Port):
    def __init__(self, farm, store):
        super().__init__(farm)
        self._store = store
        self.run_limit = RunLimit(2, self._world.clock)

    def group_of(self, key):
        return Group(key.tool)

    def open(self):
        self._scheduler = scheduler = self._farm.scheduler
        if scheduler.metrics is not self._store.actor:
            raise ActorsLost
        self._close_runs(list(scheduler.policy.runs))
        scheduler.policy.shares.jobs.setdefault(JOB, JobShare())

    def start(self, attempt, alone):
        self._farm.tasks.append(
            GeneratorTask(self._world, self._scheduler, attempt, self._farm.disk.campaign)
        )

    def collect(self, timeout_s):
        self._world.sleep(timeout_s)
        ended = [Ended(task.attempt.id, task.ending) for task in self._farm.tasks if task.ending]
        self._farm.tasks = [task for task in self._farm.tasks if not task.ending]
        if ended:
            self._close_runs([each.id for each in ended])
        return ended

    def look(self):
        pool = self._scheduler.policy.pool
        stall = stall_of(pool.outage(wanted=True), {}, BuiltinSpec().wait_timeout, lambda: False)
        return self._ask(self._scheduler, Outlook, len(pool.members), (), stall)

    def stop(self):
        return []

    def abandon(self):
        """The tasks live on, as if Ray were slow to kill them."""
        self._farm.tasks = []

    def close(self):
        pass

    def _close_runs(self, attempt_ids):
        scheduler = self._scheduler
        self._ask(scheduler, scheduler.close_runs, attempt_ids)
        while not scheduler.drained:
            self._ask(scheduler, scheduler.step)


class NeverStopped:
    def __init__(self, world):
        self.wait = world.sleep

    def is_set(self):
        return False


def run_job(farm):
    """Start a driver, and another whenever one dies, as a standing farm does."""
    while True:
        farm.tasks, farm.driver_is_dead = [], False
        store, clock = Store(farm), farm.world.clock
        stop = NeverStopped(farm.world)
        try:
            return Driver("trial", "memory", store, Executor(farm, store), stop, False, clock, clock).run()
        except DriverDied:
            continue
