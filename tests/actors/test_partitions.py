"""A pool of eight built-in simulators, which has two schedulers and two writers."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import farm
from farm.driving.campaign.loading import load_campaign
from farm.engine.planning.plan import plan_campaign
from farm_actors.launch.one_off import Options, run_campaign
from tests.support.farms import count_stored, ray_processes, stored_runs, stored_tests, wait_until
from tests.support.scraping import Scraper

pytestmark = pytest.mark.usefixtures("ray_cluster")

# Each road depends on the last trace. While the file `hold` exists, no run gets past its 110th test.
TOOL = """
import os, time
def search(run):
    bend = 0.0
    while True:
        while run.remaining <= 40 and os.path.exists("hold"):
            time.sleep(0.05)
        heights = 30 + bend + 60 * run.rng.random(10)
        results = run.execute_many([(20, 20), (60, height), (150, 90)] for height in heights)
        bend = results[-1].trace.x.sum() % 17
"""


def campaign_in(folder, instances):
    (folder / "tool.py").write_text(TOOL)
    return {
        "simulator": {"instances": instances},
        "tools": {"t": f"{folder}/tool.py:search"},
        "setups": {"s": {"budget": "150 tests", "repetitions": 3}},
    }


@pytest.fixture(scope="module")
def on_one_scheduler(ray_cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return stored_tests(farm.run(campaign_in(folder, instances=1), folder / "out", quiet=True).location)


def test_partitions_give_the_same_tests_and_count_each_once(tmp_path, on_one_scheduler):
    class Watcher(Scraper):
        def ended(self, complete):
            super().ended(complete)
            self.actors = [len(ray_processes(title)) for title in ("SchedulerActor", "WriterActor")]

    plan = plan_campaign(load_campaign(campaign_in(tmp_path, instances=8)), tmp_path / "out")
    watcher = Watcher(plan, live=False)

    run_campaign(plan, Options(linger_s=0), watcher)

    assert watcher.actors == [2, 2]
    assert stored_tests(tmp_path / "out") == on_one_scheduler
    assert sum(sample.value for sample in watcher.samples if sample.name == "farm_tests_total") == 450


@pytest.mark.parametrize("title", ["WriterActor", "SchedulerActor", "MetricsActor"])
def test_killed_actor_of_a_partition_changes_no_test(tmp_path, on_one_scheduler, title):
    (tmp_path / "hold").touch()

    def disturb():
        try:
            wait_until(lambda: count_stored(tmp_path / "out") >= 200, timeout=60)
            ray_processes(title)[-1].send_signal(signal.SIGKILL)
        finally:
            (tmp_path / "hold").unlink()

    with ThreadPoolExecutor() as pool:
        disturbance = pool.submit(disturb)
        farm.run(campaign_in(tmp_path, instances=8), tmp_path / "out", quiet=True)
        disturbance.result()

    assert stored_tests(tmp_path / "out") == on_one_scheduler
    assert set(stored_runs(tmp_path / "out").status) == {"done"}
