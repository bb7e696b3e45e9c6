"""Workers that are forks of one warm process."""

import os
import subprocess
import sys

import numpy as np
import psutil
import pytest
import ray

from farm_actors.cluster.start import connect
from tests.support.farms import living, wait_until

pytestmark = [pytest.mark.starts_ray, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")]


def look_at_new_workers(count):
    class Worker:
        def look(self):
            is_warm = "farm.driving.simulators.warm_up" in sys.modules
            return os.getpid(), os.getppid(), is_warm, np.random.random(), os.environ.get("FARM_TEST_WORD")

    actors = [ray.remote(num_cpus=0)(Worker).remote() for _ in range(count)]
    return actors, ray.get([actor.look.remote() for actor in actors], timeout=120)


def test_farms_of_one_process_share_a_fork_server_but_no_worker_and_no_variable(monkeypatch):
    seen = []
    for word in ("first", "second"):
        monkeypatch.setenv("FARM_TEST_WORD", word)
        with connect():
            _, looks = look_at_new_workers(2)
            workers = [psutil.Process(look[0]) for look in looks]
        wait_until(lambda workers=workers: not living(workers), timeout=10)
        seen += looks

    _, parents, are_warm, numbers, words = zip(*seen, strict=True)
    assert len(set(parents)) == 1
    assert all(are_warm)
    assert len(set(numbers)) == 4
    assert words == ("first", "first", "second", "second")


def test_farm_goes_on_without_its_fork_server_and_the_next_gets_a_new_one():
    with connect(cpus=1):
        # More than Ray has started ahead of time.
        actors, looks = look_at_new_workers(5)
        server = psutil.Process(looks[0][1])
        server.kill()
        wait_until(lambda: not living([server]))
        later = look_at_new_workers(3)[1]
        assert ray.get(actors[0].look.remote())[0] == looks[0][0]
    with connect():
        ((_, parent, is_warm, _, _),) = look_at_new_workers(1)[1]

    assert not all(look[2] for look in later)
    assert is_warm
    assert parent != server.pid


def test_worker_gets_a_gpu_of_those_that_its_own_farm_may_see(monkeypatch):
    seen = []
    for visible in ("3", "5"):
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
        with connect(gpus=1):
            seen.append(ray.get(ray.remote(num_gpus=1)(lambda: os.environ["CUDA_VISIBLE_DEVICES"]).remote()))

    assert seen == ["3", "5"]


def test_daemon_lives_as_long_as_its_worker_and_no_longer():
    class Worker:
        def start_daemon(self):
            command = "setsid sleep 100 </dev/null >/dev/null 2>&1 & echo $!"
            return os.getpid(), int(subprocess.check_output(command, shell=True))

    with connect():
        actors = [ray.remote(Worker).remote() for _ in range(2)]
        doomed, spared = (list(map(psutil.Process, ray.get(one.start_daemon.remote()))) for one in actors)
        doomed[0].kill()
        wait_until(lambda: not living(doomed), timeout=30)
        assert living(spared) == spared
