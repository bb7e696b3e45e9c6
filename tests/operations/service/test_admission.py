from collections import Counter
from types import SimpleNamespace

from farm.driving.scheduling.fair_share import FairShare, JobShare
from farm.operations.service.admission import STARTING_S, RunningJob, next_to_start

SETTLED = STARTING_S + 1


def test_no_more_jobs_start_at_once_than_there_are_cpus():
    starting = [RunningJob("a", 1)] * 4

    assert next_to_start(["a"], starting, cpus=4, free_memory=0.9) is None
    assert next_to_start(["a"], starting, cpus=5, free_memory=0.9) == 0
    assert next_to_start(["a"], [RunningJob("a", SETTLED)] * 4, cpus=4, free_memory=0.9) == 0


def test_without_memory_only_an_idle_farm_starts_a_job():
    assert next_to_start(["a"], [RunningJob("b", SETTLED)], cpus=8, free_memory=0.1) is None
    assert next_to_start(["a"], [RunningJob("b", SETTLED, paused=True)], cpus=8, free_memory=0.1) == 0


def test_one_owners_many_jobs_never_keep_anothers_first_waiting():
    full = [RunningJob("greedy", SETTLED)] * 16

    assert next_to_start(["greedy"], full, cpus=2, free_memory=0.9) is None
    assert next_to_start(["greedy", "greedy", "modest"], full, cpus=2, free_memory=0.9) == 2


def test_an_owner_gains_no_simulators_by_having_more_jobs():
    shares = FairShare()
    for name, owner in enumerate("aaab"):
        shares.jobs[name] = job = JobShare(owner=owner)
        job.neediest_run = lambda job=job: SimpleNamespace(job=job)

    for _ in range(12):
        shares.next_run(pool_size=12).job.driving += 1

    assert Counter({name: job.driving for name, job in shares.jobs.items()}) == {0: 2, 1: 2, 2: 2, 3: 6}
