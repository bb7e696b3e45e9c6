import asyncio
import gc
import os
import time
from contextlib import suppress

import psutil
import pytest
import ray
from ray.exceptions import RayActorError, TaskCancelledError

from farm_actors.jobs import tasks
from tests.support.farms import living, wait_until

pytestmark = pytest.mark.usefixtures("ray_cluster")


def test_cancelling_kills_a_running_task_that_its_owner_has_forgotten(tmp_path):
    @ray.remote(num_cpus=0, max_retries=0)
    def linger():
        (tmp_path / f"{os.getpid()}.pid").touch()
        time.sleep(600)

    calls = [linger.remote()]
    wait_until(lambda: list(tmp_path.glob("*.pid")))
    workers = [psutil.Process(int(file.stem)) for file in tmp_path.glob("*.pid")]

    tasks.cancel(calls)
    del calls
    gc.collect()

    wait_until(lambda: not living(workers))


def test_cancelling_drops_a_task_that_no_node_can_run():
    call = ray.remote(lambda: None).options(resources={"absent": 1}).remote()

    tasks.cancel([call])

    with pytest.raises(TaskCancelledError):
        ray.get(call, timeout=60)


def test_cancelling_tasks_just_as_their_actors_death_ends_them_leaves_their_owner_alive():
    """With `ray.cancel` in its place, Ray aborts this very process, mostly within a few rounds."""

    @ray.remote(num_cpus=0)
    class Doomed:
        async def pid(self):
            return os.getpid()

        async def hang(self):
            await asyncio.sleep(600)

    @ray.remote(num_cpus=0, max_retries=0)
    def wait_for(actor):
        with suppress(RayActorError):
            actor.hang.remote().future().result()

    for number in range(30):
        actor = Doomed.remote()
        process = psutil.Process(ray.get(actor.pid.remote()))
        calls = [wait_for.remote(actor) for _ in range(3)]
        time.sleep(0.25)
        process.kill()
        with suppress(RayActorError):
            ray.get(actor.pid.remote())
        time.sleep(number % 10 * 0.0004)

        tasks.cancel(calls)

        assert not ray.wait(calls, num_returns=len(calls), timeout=60)[1]
