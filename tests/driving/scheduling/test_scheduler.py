import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.driving.scheduling.bench import Bench


def test_test_budget_counts_invalid_roads_and_stores_the_part_that_fits():
    bench = Bench("a")
    run = bench.open("3 tests")

    bench.submit(run, 10, None, 20, 30)
    bench.drive_all()

    assert [(r.number, r.finding.outcome) for r in bench.stored] == [(1, "pass"), (2, "invalid"), (3, "pass")]
    assert bench.policy.pool.members["sim-0"].tests == 2
    assert run.ledger.exhausted


def test_landing_exactly_on_a_simulated_budget_counts():
    bench = Bench("a")
    run = bench.open("91.3s")

    bench.submit(run, 10.1, None, 20.2)
    bench.drive_all()

    assert [record.charged_s for record in bench.stored] == pytest.approx([40.1, 1, 50.2])
    assert not run.ledger.exhausted


def test_nothing_is_stored_after_the_test_that_crosses_the_budget():
    bench = Bench("a", "a")
    run = bench.open("100s")

    bench.submit(run, 10, 45, None)
    bench.drive_all()
    bench.submit(run, None)

    assert len(bench.stored) == 1
    assert [len(answers) for _, answers in bench.policy.answered] == [1, 0]


def test_wall_budget_charges_generating_and_driving_but_not_waiting_or_faults():
    bench = Bench()
    run = bench.open("60s wall")
    bench.now = 500
    bench.submit(run, 1, generation_s=4)
    bench.now = 600
    bench.add("a")
    (first,) = bench.policy.assign()
    bench.now = 650
    bench.fail(first)
    bench.now = 660
    (second,) = bench.policy.assign()
    bench.now = 667
    bench.finish(second, took_s=7)

    assert [record.charged_s for record in bench.stored] == [11]
    assert run.ledger.remaining == 49


def test_wall_budget_does_not_charge_a_message_that_is_held_up():
    bench = Bench("a", "b")
    run = bench.open("60s wall")
    bench.submit(run, 1, 1, generation_s=1)
    held_up, on_time = bench.policy.assign()
    bench.now = 3
    bench.finish(on_time, took_s=3)
    bench.now = 22
    bench.finish(held_up, took_s=2)
    bench.now = 44
    bench.submit(run, None, generation_s=2)

    assert run.ledger.remaining == 60 - (1 + 3 + 2)


def test_silent_node_is_an_outage_that_costs_its_roads_and_runs_nothing():
    bench = Bench("far")
    driving, generating = bench.open(), bench.open("5s wall")
    generating.node = "far"
    bench.submit(driving, 1)
    (lease,) = bench.policy.assign()

    bench.policy.pool.set_unreachable(frozenset({"far"}))
    bench.now = 1000
    bench.policy.lose(lease.member, "It gave no sign of life.")

    assert bench.policy.overdue() == []
    assert "Node far can't be reached" in bench.policy.pool.outage(wanted=True).message
    bench.add("near")
    bench.drive_all()
    assert [(record.finding.outcome, record.attempts) for record in bench.stored] == [("pass", 1)]


def test_silent_run_is_overdue_only_past_its_generation_budget():
    bench = Bench()
    waiting, silent = bench.open(generation_budget=100), bench.open(generation_budget=100)
    bench.submit(waiting, 1)
    bench.submit(silent, None, generation_s=60)

    bench.now = 40
    assert bench.policy.overdue() == []
    bench.now = 60
    assert bench.policy.overdue() == [silent]
    assert silent.silent_ending(bench.now).status == "timeout"


def test_a_run_gains_nothing_by_batching_nor_a_job_by_having_more_runs():
    bench = Bench(*"a" * 12)
    greedy, modest, lone = bench.open(), bench.open(), bench.open(job="other")
    for run, count in ((greedy, 100), (modest, 3), (lone, 100)):
        bench.submit(run, *[1] * count)

    bench.policy.assign()

    assert (greedy.driving, modest.driving, lone.driving) == (3, 3, 6)


def test_capped_job_leaves_simulators_idle_and_a_held_one_gets_none():
    bench = Bench(*"a" * 8)
    capped, held = bench.open(), bench.open(job="held")
    bench.policy.shares.jobs["job"].max_share = 0.25
    bench.policy.shares.jobs["held"].holds.add("paused")
    bench.submit(capped, *[1] * 10)
    bench.submit(held, 1)

    assert [lease.drives[0].run for lease in bench.policy.assign()] == [capped, capped]


def test_road_that_fails_everywhere_is_an_error_and_blames_no_node():
    bench = Bench("a", "a", "b", "b")
    run = bench.open("2h")
    for _ in range(4):
        bench.submit(run, 1)
        nodes = []
        while leases := bench.policy.assign():
            if leases[0].probe:
                bench.finish(leases[0])
                continue
            nodes.append(leases[0].member.node)
            bench.fail(leases[0])
        assert len(nodes) == 3
        assert nodes[0] != nodes[1]

    assert {(r.finding.outcome, r.finding.reason, r.charged_s) for r in bench.stored} == {
        ("error", "it crashed", 30)
    }
    assert bench.policy.pool.excluded == {}


def test_node_that_fails_roads_which_others_drive_leaves_the_pool():
    bench = Bench("sick", "well")
    run = bench.open()
    bench.submit(run, *[1] * 30)

    while leases := bench.policy.assign():
        for lease in leases:
            (bench.fail if lease.member.node == "sick" else bench.finish)(lease)

    assert bench.policy.pool.excluded == {"sick": "quarantined"}
    assert [record.finding.outcome for record in bench.stored] == ["pass"] * 30


def test_answer_of_a_simulator_that_was_given_up_is_dropped():
    bench = Bench("a", "b")
    bench.submit(bench.open(), 1)
    (stale,) = bench.policy.assign()
    bench.policy.lose(stale.member, "frozen")

    bench.drive_all()
    bench.finish(stale)

    assert [(record.number, record.attempts) for record in bench.stored] == [(1, 2)]


def test_closing_a_run_frees_its_share_and_stores_nothing_more():
    bench = Bench("a")
    run = bench.open()
    bench.submit(run, 1, 1, 1)
    (lease,) = bench.policy.assign()

    bench.policy.close_run(run)
    bench.finish(lease)

    assert (bench.stored, bench.policy.assign(), bench.policy.queued) == ([], [], 0)
    assert bench.policy.shares.jobs["job"].driving == 0


@given(
    roads=st.lists(st.none() | st.integers(1, 40), min_size=1, max_size=25),
    budget=st.sampled_from(["7 tests", "300s", "2h"]),
    simulators=st.integers(1, 6),
    dice=st.randoms(use_true_random=False),
)
def test_pool_size_finishing_order_and_retries_never_change_the_tests(roads, budget, simulators, dice):
    calm, rough = Bench("a"), Bench(*"a" * simulators)
    for bench in (calm, rough):
        bench.submit(bench.open(budget), *roads)
    calm.drive_all()

    leases = []
    while leases := leases + rough.policy.assign():
        lease = leases.pop(dice.randrange(len(leases)))
        (
            rough.fail
            if lease.drives and lease.drives[0].attempts < 2 and dice.random() < 0.3
            else rough.finish
        )(lease)

    assert [record[:4] for record in rough.stored] == [record[:4] for record in calm.stored]
    assert len(rough.policy.answered) == 1
