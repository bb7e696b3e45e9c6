"""`cluster.yaml`, its start script, and Ray's own autoscaler with local processes for machines."""

import json
import os
import secrets
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import jsonschema
import psutil
import pytest
import yaml
from ray.autoscaler._private import commands as ray_up
from ray.autoscaler._private.util import prepare_config

from tests.support.farms import (
    background,
    drives,
    kill_family,
    living,
    stored_tests,
    wait_until,
    write_campaign,
)

ROOT = Path(__file__).parents[2]
HEAD_ID = "f" * 51 + "00000"
PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
HEAD = """
import os, sys
from farm_actors.cluster.start import start_node
with start_node(sys.argv[1:], os.environ["RAY_AUTH_TOKEN"], {}) as process:
    for line in process.stdout:
        print(line, end="", flush=True)
"""
PRETEND_RAY = """#!/bin/sh
case "$*" in *--bad* | *start*start*) echo "no such option"; exit 2;; esac
echo "Ray runtime started"
while :; do sleep 0.1; done
"""


def test_launcher_file_is_valid_and_stops_only_its_own_processes():
    config = yaml.safe_load((ROOT / "cluster.yaml").read_text())

    jsonschema.validate(config, json.loads((files("ray") / "autoscaler" / "ray-schema.json").read_text()))
    assert config["auth_mode"] == "token" and config["provider"]["cache_stopped_nodes"] is False
    assert config["available_node_types"]["gpu"]["resources"]["beamng"] == 1
    for commands in (config["head_start_ray_commands"], config["worker_start_ray_commands"]):
        text = " ".join(commands) + (ROOT / "deploy" / "ray-node.sh").read_text()
        assert "RAY_AUTH_MODE=token" in text
        assert not any(word in text for word in ("ray stop", "pkill", "killall"))


def test_launcher_finds_ray_start_and_installs_within_the_constraints(monkeypatch):
    config, warnings = yaml.safe_load((ROOT / "cluster.yaml").read_text()), []
    monkeypatch.setattr(ray_up.cli_logger, "warning", lambda *words: warnings.append(words))

    ray_up.warn_about_bad_start_command(config["head_start_ray_commands"])

    assert not warnings
    steps = [step for step in config["setup_commands"] + config["head_setup_commands"] if "pip " in step]
    assert "uninstall --yes sdc-farm" in steps[0]
    assert all("--constraint ~/sdc-farm/constraints.txt" in step for step in steps[1:])
    assert all((ROOT / source).exists() or source == "./dist" for source in config["file_mounts"].values())


@pytest.mark.skipif(sys.platform != "linux", reason="the launcher's nodes run Linux")
def test_start_script_replaces_its_own_node_and_spares_a_stranger(tmp_path):
    (tmp_path / "ray").write_text(PRETEND_RAY)
    (tmp_path / "ray").chmod(0o755)
    pidfile, env = tmp_path / "pid", os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    def start(*arguments):
        command = ["bash", ROOT / "deploy" / "ray-node.sh", pidfile, *arguments]
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)

    with subprocess.Popen(["sleep", "60"]) as stranger:
        pidfile.write_text(str(stranger.pid))
        started = []
        try:
            for words in (["ray", "start"], []):
                assert start(*words, "--head").returncode == 0
                started.append(psutil.Process(int(pidfile.read_text())))
            assert living(started) == started[1:]
            assert stranger.poll() is None
            refused = start("--bad")
        finally:
            for process in (stranger, *living(started)):
                process.kill()

    assert (refused.returncode, refused.stderr.strip().splitlines()[-1]) == (1, "no such option")


def test_autoscaler_starts_gpu_nodes_for_a_campaign_and_stops_them_after(tmp_path, hosts, undisturbed):
    assert autoscaled(tmp_path, hosts) == undisturbed


def autoscaled(tmp_path, hosts, is_newer=True, provider=PROVIDER, **options):
    """The tests of a campaign that begins without a node. `options` are the simulator's."""
    head = hosts["head"]
    config = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_text()))
    types = config["available_node_types"]
    config |= {"max_workers": 2, "idle_timeout_minutes": 0.05, "file_mounts": {}, "upscaling_speed": 1.0}
    config["provider"] = {
        "type": "external",
        "module": provider,
        "gcs_address": f"{head.ip}:6379",
        "head_node_id": HEAD_ID,
        "launch_multiple": True,
        "use_node_id_as_ip": True,
        "disable_node_updaters": True,
        "disable_launch_config_check": True,
    }
    config["head_node_type"] = "ray.head.default"
    types["ray.head.default"] = types.pop("head") | {"max_workers": 0}
    types["gpu"]["max_workers"] = 2
    types["gpu"]["resources"] |= {"CPU": 1, "GPU": 1, "object_store_memory": 10**8}
    (tmp_path / "cluster.yaml").write_text(json.dumps(config))
    env = os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex(16), "RAY_AUTH_MODE": "token"}
    as_launched = {
        "RAY_FAKE_CLUSTER": "1",
        "RAY_enable_autoscaler_v2": str(int(is_newer)),
        "PYTHONPATH": str(tmp_path),
        "RAY_CLOUD_INSTANCE_ID": HEAD_ID,
        "RAY_OVERRIDE_NODE_ID_FOR_TESTING": HEAD_ID,
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
    }
    command = [*head.prefix, sys.executable, "-P", "-c", HEAD, "--head", f"--node-ip-address={head.ip}"]
    command += ["--num-cpus=0", "--include-dashboard=false", f"--autoscaling-config={tmp_path}/cluster.yaml"]
    simulator = {"kind": "slow.py:Slow", "gpus": 1, "params": {"log": str(tmp_path / "drives")}} | options
    campaign, log = write_campaign(tmp_path, simulator=simulator), tmp_path / "head.log"
    (tmp_path / "hold").touch()

    with log.open("w") as output:
        node = subprocess.Popen(command, env=env | as_launched, stdout=output, stderr=output)

    def raylets():
        family = living(psutil.Process(node.pid).children(recursive=True))
        return sum(process.name() == "raylet" for process in family)

    try:
        wait_until(lambda: node.poll() or "Ray runtime started" in log.read_text())
        assert raylets() == 1
        run = ["run", campaign, "--address", f"{head.ip}:6379", "--out", tmp_path / "out"]
        with background(tmp_path / "run.log", *run, prefix=head.prefix, env=env) as process:
            wait_until(lambda: len(set(drives(tmp_path))) == 2 or process.poll() is not None)
            assert raylets() == 3
            (tmp_path / "hold").unlink()
            assert process.wait(120) == 0
        wait_until(lambda: raylets() == 1)
    finally:
        kill_family(node.pid)
        node.wait()
        print(log.read_text())

    return stored_tests(tmp_path / "out")
