import json
import subprocess

import pandas as pd

from tests.actors.test_job_launcher import sandboxes_in
from tests.support.farms import FARM, wait_until
from tests.support.hosts import Lab

CODE = """
import os

def search(run):
    assert sum(name.isdecimal() for name in os.listdir("/proc")) == 2
    while True:
        run.execute([(20, 20), (90, 90 + run.rng.random())])

def agent(state):
    assert os.getpid() == 2
    return 1, 1, 0
"""


def test_an_authors_tool_and_agent_are_sandboxed_on_workers_that_the_doctor_has_tried(
    tmp_path, tmp_path_factory, hosts, write, program
):
    program("bwrap"), program("nft")
    setup = {"agent": "m.py:agent", "budget": "6 tests", "repetitions": 6}
    campaign = json.dumps({"tools": {"t": "m.py:search"}, "setups": {"s": setup}})
    folder, state = write({"m.py": CODE, "campaign.yaml": campaign}), tmp_path / "state"

    with Lab(hosts, tmp_path_factory.mktemp("everywhere"), tls=False) as lab:

        def farm(*arguments, **variables):
            command = [*hosts["head"].prefix, *FARM, *map(str, arguments)]
            return subprocess.check_output(command, env=lab.env | variables, text=True, timeout=200)

        lab.start_nodes()
        found = map(json.loads, farm("doctor", "--address", lab.address, "--json").splitlines())
        tried = {
            line["node"] for line in found if line["check"] == "sandbox" and "It works" in line["detail"]
        }
        lab.start("head", "serve", "serve", "--address", lab.address, "--state", state)
        wait_until(lambda: "Taking jobs" in lab.log("serve"))
        token = next(
            word for word in farm("token", "add", "ann", "--state", state).split() if "sdcf_" in word
        )
        as_ann = {"RAY_AUTH_TOKEN": token, "FARM_ADDRESS": "http://127.0.0.1:8470"}
        job = farm("submit", folder / "campaign.yaml", **as_ann).strip()
        wait_until(lambda: sandboxes_in("/entries/"))
        farm("fetch", job, "--wait", "--out", tmp_path / "out", **as_ann)
        wait_until(lambda: not sandboxes_in("/entries/"), timeout=20)

    tests, runs = (pd.read_parquet(tmp_path / "out" / name) for name in ("tests", "runs"))
    assert tried == {"head", "one", "two"}
    assert (len(tests), set(tests.outcome), set(runs.status)) == (36, {"fail"}, {"done"})
    assert set(tests.node) <= {"one", "two"}
