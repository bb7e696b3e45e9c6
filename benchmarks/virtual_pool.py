"""The real scheduling policy on a virtual clock, with up to 10,000 pretend simulators and no Ray.

Run as `python -m benchmarks.virtual_pool`.
"""

import heapq
import pickle
import random
import time
from itertools import count
from typing import NamedTuple

from farm.driving.oracle.records import Finding
from farm.driving.scenario.setup import Setup
from farm.driving.scheduling.fair_share import JobShare
from farm.driving.scheduling.ledger import Ledger
from farm.driving.scheduling.pool import Lease
from farm.driving.scheduling.runs import ActiveRun
from farm.driving.scheduling.scheduler import Scheduler
from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import AttemptId

SIZES = (100, 1000, 10_000)
DECISIONS = 100_000
ROUNDS = 5


class Figures(NamedTuple):
    """Snapshots are for the dashboards."""

    busy: float
    decision_s: float
    snapshot_s: float


def main() -> None:
    """Print each pool's busy share, and the policy's cost as a ratio to its cost for the smallest."""
    # The rounds interleave, so that noise hits all sizes alike.
    rounds = [[_measure(size) for size in SIZES] for _ in range(ROUNDS)]
    best = [Figures(*map(min, zip(*figures, strict=True))) for figures in zip(*rounds, strict=True)]
    for size, (busy, decision_s, snapshot_s) in zip(SIZES, best, strict=True):
        print(
            f"virtual pool of {size}: {busy:.2%} busy, {decision_s * 1e6:.1f} µs a decision, "
            f"ratio {decision_s / best[0].decision_s:.2f}; a snapshot takes {snapshot_s * 1e3:.1f} ms"
        )


def _measure(size: int) -> Figures:
    """Drives take 30 to 70 s, and half as many runs again as simulators think for 0 to 2 s."""
    now, dice, order, setup = 0.0, random.Random(1), count(), Setup(budget=f"{10**9} tests")
    policy = Scheduler(lambda road, setup: "", lambda: now)
    policy.shares.jobs["job"] = JobShare()
    for number in range(size):
        member = policy.pool.member(str(number))
        member.node = str(number // 4)
        policy.pool.set_state(member, "idle")
    attempt_ids = (AttemptId("job", RunKey("t", "s", n), n) for n in range(size + size // 2))
    agenda: list[tuple[float, int, ActiveRun | Lease]] = [
        (0.0, next(order), policy.open_run(attempt_id, setup, Ledger(setup), 0, ""))
        for attempt_id in attempt_ids
    ]
    busy_s, policy_s, decisions = 0.0, 0.0, 0
    while decisions < DECISIONS:
        moment, _, due = heapq.heappop(agenda)
        busy_s += (moment - now) * (size - len(policy.pool.idle))
        now = moment
        # The agenda is left out of the cost: it is the pretend world's, and grows with the pool.
        started = time.perf_counter()
        if isinstance(due, Lease):
            policy.complete(due, [Finding("pass", simulation_s=now - due.started_at)])
        else:
            policy.submit(due, [b"road"], 1.0)
        leases = policy.assign()
        policy_s += time.perf_counter() - started
        decisions += len(leases)
        for lease in leases:
            heapq.heappush(agenda, (now + dice.uniform(30, 70), next(order), lease))
        for run, _ in policy.answered:
            heapq.heappush(agenda, (now + dice.uniform(0, 2), next(order), run))
        policy.answered.clear()
        policy.events.clear()
    started = time.perf_counter()
    pickle.dumps(policy.snapshot())
    return Figures(busy_s / (size * now), policy_s / decisions, time.perf_counter() - started)


if __name__ == "__main__":
    main()
