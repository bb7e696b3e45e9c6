from farm.scheduling.headcount import Headcount


def test_there_are_more_runs_than_simulators_unless_a_number_is_given():
    assert [Headcount(None, lambda: 0).limit(simulators) for simulators in (0, 2, 64)] == [16, 16, 96]
    assert [Headcount(None, lambda: 0, only_computing=True).limit(size) for size in (2, 64)] == [4, 96]
    assert Headcount(3, lambda: 0).limit(64) == 3


def test_shortage_holds_the_limit_down_and_it_grows_back_in_steps():
    now = 100
    headcount = Headcount(None, lambda: now)

    headcount.note_shortage(running=40)

    limits = []
    for now in range(100, 400, 5):  # noqa: B007
        limits.append(headcount.limit(64))
    assert limits[:7] == [40, 40, 40, 44, 44, 44, 49]
    assert limits[-1] == 96


def test_one_run_goes_on_however_short_memory_is():
    headcount = Headcount(8, lambda: 0)

    headcount.note_shortage(running=0)

    assert headcount.limit(64) == 1
