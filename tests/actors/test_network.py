"""A campaign over three hosts, with TLS and firewalls, while the network fails."""

import struct
import subprocess
import time

import pandas as pd
import pytest

from farm import InputError
from farm_actors.cluster import network
from tests.support.farms import count_stored, stored_runs, stored_tests, wait_until, write_campaign
from tests.support.hosts import Lab

RAY_GIVES_UP_S = 80
STEADY = """
import time
def search(run):
    while True:
        time.sleep(0.25)
        run.execute([(20.125, 20.375), (60, 30 + 60 * run.rng.random()), (150, 90)])
"""


@pytest.mark.timeout(900)
def test_silent_host_loses_and_charges_nothing_and_no_road_is_in_the_clear(
    tmp_path, tmp_path_factory, hosts, program, farm_cli
):
    program("nft"), program("openssl")
    setups = {
        "counted": {"budget": "80 tests", "repetitions": 1},
        "timed": {"budget": "22s wall", "repetitions": 3},
    }
    simulator = {"kind": "slow.py:Slow", "params": {"seconds": 0.25}}
    campaign = write_campaign(tmp_path, simulator=simulator, tools={"t": "steady.py:search"}, setups=setups)
    (tmp_path / "steady.py").write_text(STEADY)
    out, capture, two = tmp_path / "out", tmp_path / "capture", hosts["two"]
    listen = [*hosts["bridge"].prefix, program("tcpdump"), "-i", "tohead", "-Z", "root", "-U", "-w", capture]

    with Lab(hosts, tmp_path_factory.mktemp("everywhere"), cpus=2) as lab:
        lab.start_nodes()
        lab.callback(lab.enter_context(subprocess.Popen(listen)).terminate)
        run = lab.start("head", "run", "run", campaign, "--address", lab.address, "--out", out)
        wait_until(lambda: count_stored(out) and "two" in set(pd.read_parquet(out / "tests").node))
        two.go_silent()
        time.sleep(12)
        two.come_back()
        wait_until(lambda: "Node two answers again" in lab.log("run"))
        time.sleep(2)
        two.go_silent()
        given_up_at = time.monotonic() + RAY_GIVES_UP_S
        assert run.wait(300) == 0
        time.sleep(max(0, given_up_at - time.monotonic()))
        two.come_back()
        wait_until(lambda: "has lost the head" in lab.log("two"))
        wait_until(lambda: lab.log("two").count("Ray runtime started") == 2)

        assert lab.log("run").count("Node two can't be reached") == 2
        assert len(lab.log("two").splitlines()) < 8

    assert set(stored_runs(out).status) == {"done"}
    tests = pd.read_parquet(out / "tests")
    assert set(tests.outcome) <= {"pass", "fail"}
    timed = tests[tests.setup == "timed"]
    assert timed.charged_s.max() < 5
    assert (timed.groupby("repetition").charged_s.sum() > 20).all()
    counted = [test for test in stored_tests(out) if test["setup"] == "counted"]
    quick = write_campaign(
        tmp_path, seconds=0, tools={"t": "steady.py:search"}, setups={"counted": setups["counted"]}
    )
    (tmp_path / "steady.py").write_text(STEADY.replace("0.25", "0"))
    assert farm_cli("run", quick, "--out", tmp_path / "local").returncode == 0
    assert counted == stored_tests(tmp_path / "local")
    traffic = capture.read_bytes()
    assert len(traffic) > 500_000
    assert struct.pack("dd", 20.125, 20.375) not in traffic


@pytest.mark.parametrize("text", ["10000", "10000-10010", "80-9000", "60000-70000", "2e4-3e4"])
def test_port_range_that_cannot_work_is_refused(text):
    with pytest.raises(InputError, match="write LOW-HIGH"):
        network.port_range(text)


def test_tls_files_that_cannot_work_are_refused(tmp_path):
    (file := tmp_path / "cert.pem").write_text("not a certificate")

    with pytest.raises(InputError, match="needs all of"):
        network.tls_settings(file, file, None)
    with pytest.raises(InputError, match=r"cert\.pem: these are not a certificate"):
        network.tls_settings(file, file, file)
