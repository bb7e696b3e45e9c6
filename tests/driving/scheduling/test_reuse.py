"""Roads that need no drive: repeated ones, and those salvaged from behind a damaged file."""

from hypothesis import given
from hypothesis import strategies as st

from farm.driving.oracle import records
from farm.driving.scheduling import reuse
from tests.driving.scheduling.bench import Bench


def reusing(*nodes, budget="2h", stored=()):
    bench = Bench(*nodes)
    runs = [bench.open(budget, name=name) for name in ("s", "alike", "other")]
    bench.policy.shares.jobs["job"].known = reuse.KnownDrives({"s": "1", "alike": "1", "other": "2"}, stored)
    return bench, runs


def driven(leases):
    return [drive.road for lease in leases for drive in lease.drives]


@given(st.lists(st.integers(1, 5), min_size=1, max_size=12), st.integers(1, 6))
def test_each_road_is_driven_once_an_identity_and_charged_every_time(roads, simulators):
    bench, runs = reusing(*"a" * simulators)
    for run in runs:
        bench.submit(run, *roads)

    leases = bench.drive_while(lambda lease: False)

    assert len(driven(leases)) == 2 * len(set(roads))
    assert sum(not record.finding.reused for record in bench.stored) == 2 * len(set(roads))
    assert {run.ledger.charged_s for run in runs} == {sum(roads) + 30 * len(roads)}


def test_road_that_waited_for_a_failed_drive_of_a_closed_run_is_driven():
    bench, (first, second, _) = reusing("a", "a")
    bench.submit(first, 5)
    bench.submit(second, 5)
    (lease,) = bench.policy.assign()

    bench.policy.close_run(first)
    bench.fail(lease)
    bench.drive_all()

    assert [(record.finding.outcome, record.finding.reused) for record in bench.stored] == [("pass", False)]


def test_wall_budget_pays_for_a_reused_drive_what_it_took():
    bench, (run, *_) = reusing(
        budget="120s wall", stored=[("s", b"5", records.Finding("pass", simulation_s=50))]
    )

    bench.submit(run, 5, 5, 5)

    assert [record.charged_s for record in bench.stored] == [50, 50]


def test_only_so_many_drives_are_remembered(monkeypatch):
    monkeypatch.setattr(reuse, "MAX_BYTES", 2500)
    bench, (run, *_) = reusing("a", stored=[("s", b"%d" % n, records.Finding("pass")) for n in (1, 2, 3)])

    bench.submit(run, 1, 2, 3)

    assert driven(bench.drive_while(lambda lease: False)) == [b"1"]


def salvaging(*numbers):
    bench = Bench("a")
    run = bench.open("5 tests")
    run.salvaged = {n: records.TestRecord(n, b"%d" % n, records.Finding("fail"), 30) for n in numbers}
    return bench, run


def test_only_the_gap_before_salvaged_tests_is_driven_again():
    bench, run = salvaging(3, 4, 5)

    bench.submit(run, 1, 2, 3, 4, 5)

    assert driven(bench.drive_while(lambda lease: False)) == [b"1", b"2"]
    assert (len(bench.policy.answered[0][1]), run.diverged) == (5, False)


def test_salvaged_tests_stay_when_the_generator_submits_others():
    bench, run = salvaging(2, 3, 4)

    bench.submit(run, 11, 12, 13)
    bench.drive_all()

    assert [record.road_points for record in bench.stored] == [b"11", b"2", b"3", b"4", b"12"]
    assert [finding.duration_s for finding in bench.policy.answered[0][1]] == [11, 12]
    assert run.diverged
