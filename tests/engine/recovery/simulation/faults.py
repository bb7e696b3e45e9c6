"""What can go wrong. Each fault says whether it found anything to hit.

They stay within what the farm promises to hide: two losses of tasks, and two failures of one road beside
those of an outage.
"""

from collections import Counter

from farm.driving.scheduling.triage import MAX_ATTEMPTS
from farm.engine.recovery.attempts import Lost
from farm.engine.recovery.faults import Fault


def task_dies(farm):
    running = [task for task in farm.tasks if not task.ending]
    if running:
        farm.world.random.choice(running).ending = Lost("It was killed.")
    return bool(running)


def simulator_dies(farm):
    if lease := _lease_that_may_fail(farm):
        farm.scheduler.policy.lose(lease.member, "It was killed.")
        farm.scheduler.step()
    return bool(lease)


def simulator_raises(farm):
    if lease := _lease_that_may_fail(farm):
        farm.scheduler.policy.complete(lease, [], Fault("It raised."))
        farm.scheduler.attach(lease.member.name)
    return bool(lease)


def outage(farm):
    """Every drive fails for up to a minute, though simulators start."""
    runs = farm.scheduler.policy.runs.values()
    if any(drive.strikes >= MAX_ATTEMPTS - 1 for run in runs for drive in run.pending):
        return False  # A blip during a road's last try can't be told from its third failure.
    farm.world.down_until = max(
        farm.world.down_until, farm.world.now + farm.world.random.choice([0.3, 2, 10, 60])
    )
    return True


def scheduler_dies(farm):
    farm.scheduler.die()
    return True


def metrics_actor_dies(farm):
    farm.metrics.alive = False
    return True


def driver_dies(farm):
    farm.driver_is_dead = True
    return True


# Each fault, and how often at most it strikes one job.
FAULTS = {
    task_dies: 2,
    simulator_dies: 4,
    simulator_raises: 4,
    outage: 1,
    scheduler_dies: 2,
    metrics_actor_dies: 2,
    driver_dies: 3,
}


def schedule(farm, within_s):
    """Plan a random mix. Returns the count of those that have hit, by name, which grows as they do."""
    world, hits = farm.world, Counter()

    def strike(fault):
        hits[fault.__name__] += fault(farm)

    for fault, most in FAULTS.items():
        for _ in range(world.random.randint(0, most)):
            world.after(world.random.uniform(0, within_s), strike, fault)
    return hits


def _lease_that_may_fail(farm):
    leases = [
        member.lease
        for member in farm.scheduler.policy.pool.members.values()
        if member.lease
        and not farm.world.down_until
        and all(drive.strikes < MAX_ATTEMPTS - 1 for drive in member.lease.drives)
    ]
    return farm.world.random.choice(leases) if leases else None
