"""Whose fault a failed drive was."""

import math

import pytest

from farm import Setup
from farm.driving.oracle.records import Finding
from farm.driving.scheduling.outage import stall_of
from farm.driving.scheduling.rejection import rejection
from farm.driving.scheduling.triage import plain_roads
from tests.driving.scheduling.bench import Bench

AGENT = {"agent": "agent.py:Agent"}


def always(lease):
    return True


def never(lease):
    return False


def outcomes(bench):
    return [record.finding.outcome for record in bench.stored]


def stall(bench):
    return stall_of(bench.policy.pool.outage(wanted=True), {}, 60, lambda: math.inf)


@pytest.mark.parametrize("nodes", ["a", "aa", "abcdefgh"])
@pytest.mark.parametrize("final", [False, True])
def test_outage_of_a_minute_costs_no_test_no_budget_and_no_node(nodes, final):
    bench = Bench(*nodes)
    run = bench.open("100s wall")
    bench.submit(run, *[1] * 20)

    tries = bench.drive_while(always, seconds=60, final=final)

    assert (bench.stored, stall(bench).error) == ([], None)
    assert "nothing is charged" in stall(bench).warning
    assert len(tries) < 16 * len(nodes)
    bench.drive_while(never, seconds=10)
    assert outcomes(bench) == ["pass"] * 20
    assert (run.ledger.remaining, stall(bench), bench.policy.pool.excluded) == (100, None, {})


def test_a_snapshot_has_an_outage_with_its_cause_and_every_waiting_road():
    bench = Bench("a", "a", "b")
    bench.policy.pool.exclude("b", "drained")
    bench.submit(bench.open(), 1, 1)

    bench.drive_while(always, seconds=2)

    snapshot = bench.policy.snapshot()
    [outage] = snapshot.outages
    assert [simulator.state for simulator in snapshot.simulators] == ["failing", "failing", "drained"]
    assert (outage.queued, outage.is_drained) == ({"job": 2}, False) and "it crashed" in outage.cause
    bench.drive_while(never, seconds=10)
    assert bench.policy.snapshot().outages == []


def test_job_gives_up_once_a_probe_has_failed_past_the_wait_timeout():
    bench = Bench("a", "b")
    bench.submit(bench.open(), 1)

    bench.drive_while(always, seconds=72)

    assert "it crashed" in stall(bench).error
    assert bench.stored == []


def test_simulator_whose_traces_are_all_broken_is_sick_too():
    bench = Bench("a")
    bench.submit(bench.open(), 1, 2)

    while leases := bench.policy.assign():
        bench.policy.complete(leases[0], [Finding("error", "The trace is empty")] * len(leases[0].roads()))

    assert bench.stored == []
    assert "The trace is empty" in stall(bench).warning


def test_one_sick_simulator_beside_a_busy_one_spoils_no_road():
    bench = Bench("a", "a")
    bench.submit(bench.open(), *[1] * 5)
    slow, first = bench.policy.assign()
    bench.fail(first)

    bench.drive_while(always, seconds=30)
    bench.finish(slow)
    bench.drive_while(lambda lease: lease.member is first.member)

    assert outcomes(bench) == ["pass"] * 5


def test_probe_is_the_last_road_that_went_well():
    bench = Bench("a")
    bench.submit(bench.open(), 7, 13)

    leases = bench.drive_while(lambda lease: lease.roads()[0][2] == b"13")

    assert [lease.roads()[0][2] for lease in leases] == [b"7", b"13", b"13", b"7", b"13", b"7"]
    assert outcomes(bench) == ["pass", "error"]


@pytest.mark.parametrize("map_size", [50, 200, 1000])
def test_plain_roads_are_valid(map_size):
    setup = Setup(map_size=map_size)

    assert [rejection(road, setup) for road in plain_roads(setup)] == ["", "", ""]


def test_agent_that_fails_on_every_road_halts_only_its_setup_with_nothing_charged():
    bench = Bench("a", "a")
    broken, sound = bench.open(name="broken", **AGENT), bench.open()
    bench.submit(broken, *[1] * 50)
    bench.submit(sound, 1, 1)

    leases = bench.drive_while(lambda lease: lease.roads()[0][1].agent, final=True, of_agent=True)
    late = bench.open(name="broken", **AGENT)
    bench.submit(late, 1)

    assert len(leases) < 15
    assert outcomes(bench) == ["pass", "pass"]
    assert [run for run, _ in bench.policy.answered] == [sound]
    assert bench.policy.overdue() == [broken, late]
    assert broken.silent_ending(0).status == "cancelled"
    assert bench.policy.shares.jobs["job"].halted()["broken"].endswith("it crashed\nlog")
    assert not bench.policy.pool.restarts


def test_agent_that_fails_on_some_roads_goes_on():
    bench = Bench("a")
    bench.submit(bench.open(**AGENT), 13, 1, *[13] * 20, 1)

    bench.drive_while(lambda lease: lease.roads()[0][2] == b"13", final=True, of_agent=True)

    assert outcomes(bench) == ["error", "pass", *["error"] * 20, "pass"]


def test_agent_that_takes_its_simulator_down_on_every_road_halts_its_setup():
    bench = Bench("a")
    run = bench.open(**AGENT)
    bench.submit(run, *[1] * 50)

    bench.drive_while(lambda lease: lease.roads()[0][1].agent)

    assert "works without the agent" in run.record.halted
    assert len(bench.stored) < 4
