"""What is particular to MetaDrive, on the real one. The contract suite has the rest."""

import json
import subprocess
import sys
import sysconfig
import venv

import numpy as np
import pandas as pd
import psutil
import pytest

import farm
from farm.core.errors import InputError, SimulatorFault
from farm.core.interpreters.remote import RemoteObject
from farm.driving.before_start import check_campaign
from farm.driving.campaign.loading import load_campaign
from farm.driving.oracle.trace import unpack
from farm.driving.scenario.families import cut_in
from farm.driving.simulators.batch import drive_all
from farm.driving.simulators.doctor import Checkup
from farm.driving.simulators.metadrive import release
from farm.driving.simulators.metadrive.spec import MetadriveSpec
from tests.driving.simulators.beamng.roads import SHORT

CHATTY = """
import logging, os, random

def act(state):
    state.log(draw=random.random(), pid=os.getpid())
    if not state.t:
        print("off we go")
        logging.info("at last")
    if state.setup.aggression == 1 and state.t > 0.5:
        raise KeyError("no weights")
    return 0, 0.5 * random.random(), 0
"""


def campaign(**setup):
    return load_campaign({"simulator": "metadrive", "tools": {"r": "random"}, "setups": {"mine": setup}})


def test_hung_or_worn_process_is_replaced_and_the_drive_is_the_same(metadrive, runner):
    bench = runner(MetadriveSpec(python=sys.executable, reply_timeout=8, recycle_after=2))
    first = bench.test(SHORT, farm.Setup())
    hung = psutil.Process(bench.start().start().process._keeper.pid).children(recursive=True)[-1]
    hung.suspend()

    with pytest.raises(SimulatorFault, match="MetaDrive gave no answer within 8 s"):
        bench.test(SHORT, farm.Setup())
    assert not hung.is_running()
    second = bench.start().start()
    assert [bench.test(SHORT, farm.Setup()).trace for _ in range(3)] == [first.trace] * 3
    assert not second.process.is_running()
    rear_left, rear_right, front_right, _ = unpack(first.trace).box[-1]
    sides = np.linalg.norm([front_right - rear_right, rear_left - rear_right], axis=1)
    assert sides == pytest.approx([4.515, 1.852], abs=0.005)


def test_whole_drive_is_one_call_and_equals_the_one_in_steps(metadrive, runner, write, monkeypatch):
    bench, agent = runner(MetadriveSpec()), f"{write({'chatty.py': CHATTY})}/chatty.py:act"
    tests = [SHORT.points, cut_in().replacing(duration_s=2)]
    in_steps = [unpack(bench.test(*bench.prepare(test, farm.Setup(agent=agent))).trace) for test in tests]
    calls, call = [], RemoteObject.call
    monkeypatch.setattr(
        RemoteObject, "call", lambda *given, **more: calls.append(given) or call(*given, **more)
    )

    batch = [(test.tobytes(), farm.Setup(agent=agent)) for test in tests]
    batch += [(tests[1].tobytes(), farm.Setup(agent="dave2")), (tests[0].tobytes(), farm.Setup())]
    findings, fault = drive_all(bench, [*batch, (batch[0][0], farm.Setup(agent=agent, aggression=1))])

    assert (len(findings), len(calls)) == (4, 5)
    for finding, stepped in zip(findings, in_steps, strict=False):
        whole = unpack(finding.trace)
        assert finding.printed == ("off we go", "at last")
        assert whole.signals.pop("pid")[0] != stepped.signals.pop("pid")[0]
        np.testing.assert_equal((whole.columns(), whole.signals), (stepped.columns(), stepped.signals))
    assert (fault.of_agent, "raised KeyError at" in fault.message.splitlines()[0]) == (True, True)
    assert all(part in fault.message for part in ("Traceback", "no weights", "off we go"))


def test_python_of_its_own_gives_the_same_drives(metadrive, runner, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "shared.pth").write_text(sysconfig.get_path("purelib"))
    setups = farm.Setup(), farm.Setup(agent="pure-pursuit")

    own, farms = runner(MetadriveSpec(python=str(tmp_path / "env"))), runner(MetadriveSpec())

    assert [own.test(SHORT, one).trace for one in setups] == [farms.test(SHORT, one).trace for one in setups]


def test_simulate_drives_dave2_on_it_and_opens_no_connection(metadrive, program, tmp_path):
    (tmp_path / "road.json").write_text(json.dumps({"road_points": SHORT.points.tolist()}))
    watch = [program("strace"), "-f", "--seccomp-bpf", "-e", "trace=connect,sendto", "-o", tmp_path / "calls"]
    flags = ["--simulator", "metadrive", "--agent", "dave2", "--friction", "0.8", "--json"]

    done = subprocess.run(
        [*watch, sys.executable, "-m", "farm", "simulate", tmp_path / "road.json", *flags],
        capture_output=True,
        text=True,
        check=True,
    )

    line = json.loads(done.stdout)
    assert (line["outcome"], line["simulator"], line["risk"]) == ("pass", "metadrive", None)
    assert "AF_INET" not in (tmp_path / "calls").read_text()


def test_doctor_drives_it_or_says_what_is_missing(metadrive):
    def statuses(spec):
        found = Checkup.of([(spec, None)], None, drive=True).on_this_machine()
        return {line.check: line.status for _, line in found}

    assert statuses(MetadriveSpec()) == dict.fromkeys(
        ["metadrive", "easy road", "hard road", "repeatable"], "ok"
    )
    assert statuses(MetadriveSpec(python="no-such-python")) == {"metadrive": "fail"}


def test_too_new_a_python_is_told_to_name_another_unless_it_only_submits(monkeypatch):
    monkeypatch.setattr(release, "find_spec", lambda name: None)
    monkeypatch.setattr(
        release, "sys", type("New", (), {"version_info": (3, 13), "version": "3.13.0", "executable": "py"})
    )

    with pytest.raises(InputError, match=r"below 3\.12, and py is 3\.13\.0.*python: \./metadrive-env"):
        check_campaign(campaign())
    check_campaign(campaign(), runs_here=False)


def test_its_driver_has_no_aggression_to_set():
    with pytest.raises(InputError, match=r"can't honour aggression: 1\.2"):
        MetadriveSpec().check_setup(farm.Setup(aggression=1.2))


def test_dave2_drives_one_campaign_on_both_simulators(metadrive, ray_cluster, write, tmp_path):
    bend = [(20, 20), (20, 60), (20, 100), (26, 114), (40, 120), (70, 120)]
    tool = write({"bend.py": f"def search(run): run.execute({bend})"})
    simulators = [{"kind": kind, "instances": 1} for kind in ("builtin", metadrive)]
    setup = {"agent": "dave2", "look": "dusk", "grid": {"simulator": simulators, "speed_limit_kmh": [30, 90]}}

    farm.run(
        {"tools": {"bend": f"{tool}/bend.py:search"}, "setups": {"net": setup}}, tmp_path / "out", quiet=True
    )

    tests = pd.read_parquet(tmp_path / "out" / "tests").set_index(["simulator", "speed_limit_kmh"])
    assert tests.outcome.to_dict() == {
        (kind, kmh): outcome
        for kind in ("builtin", "metadrive")
        for kmh, outcome in ((30, "pass"), (90, "fail"))
    }
