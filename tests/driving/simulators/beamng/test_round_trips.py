"""What crosses the pipe to beamngpy in a Python of its own, and what goes on to the instance."""

from collections import Counter

import pytest

from farm import Setup
from farm.core.errors import SimulatorFault
from farm.core.interpreters.remote import RemoteObject
from farm.driving.oracle.trace import unpack
from farm.driving.simulators import beside
from tests.driving.simulators.beamng.roads import GENTLE, SHORT


@pytest.fixture
def calls(monkeypatch):
    counted, call = Counter(), RemoteObject.call

    def count(remote, name, *arguments, **options):
        counted[name.rpartition(":")[2]] += 1
        return call(remote, name, *arguments, **options)

    monkeypatch.setattr(RemoteObject, "call", count)
    return counted


def test_own_drivers_drive_is_one_call_and_equals_the_one_in_steps(install, runner, calls, monkeypatch):
    bench = runner(install(release="0.26").spec())
    whole = bench.test(SHORT, Setup())
    assert (calls["_drive"], calls["advance"]) == (1, 0)

    monkeypatch.setattr(beside, "_OLDEST_PYTHON", (4, 0))

    assert bench.test(SHORT, Setup()).trace == whole.trace
    assert (calls["_drive"], calls["advance"]) == (1, len(unpack(whole.trace)) - 1)


def test_agents_step_is_one_call(install, runner, calls):
    home = install(release="0.26", notes_all=True)

    steps = len(unpack(runner(home.spec()).test(SHORT, Setup(agent="pure-pursuit")).trace)) - 1

    assert (calls["observe"], calls["advance"]) == (1, steps)
    sent = Counter(request["type"] for request in home.journals()[0])
    assert {name: count for name, count in sent.items() if count >= steps} == {
        **dict.fromkeys(["V.Control", "Step"], steps),
        **dict.fromkeys(["SensorRequest", "V.SensorRequest", "GetBBoxCorners"], steps + 1),
    }


def test_reply_timeout_bounds_each_answer_and_not_the_whole_drive(install, runner):
    slow = runner(install(release="0.26", step_delay_s=0.3).spec(reply_timeout=3, sample_interval_s=0.5))
    found = slow.test(GENTLE, Setup(speed_limit_kmh=40))
    assert 0.3 * len(unpack(found.trace)) > 3

    hung = install({"at": "Step", "do": "hang", "skip": 2}, release="0.26")
    with pytest.raises(SimulatorFault, match=r"failed in drive: .* no answer within 3 s"):
        runner(hung.spec(reply_timeout=3)).test(SHORT, Setup())
