from farm.engine.scheduling.run_limit import RunLimit


def test_there_are_more_runs_than_simulators_unless_a_number_is_given():
    assert [RunLimit(None, lambda: 0).limit(simulators) for simulators in (0, 2, 64)] == [16, 16, 96]
    assert [RunLimit(None, lambda: 0, only_computing=True).limit(size) for size in (2, 64)] == [4, 96]
    assert RunLimit(3, lambda: 0).limit(64) == 3


def test_shortage_holds_the_limit_down_and_it_grows_back_in_steps():
    now = 100
    run_limit = RunLimit(None, lambda: now)

    run_limit.note_shortage(running=40)

    limits = []
    for now in range(100, 400, 5):  # noqa: B007
        limits.append(run_limit.limit(64))
    assert limits[:7] == [40, 40, 40, 44, 44, 44, 49]
    assert limits[-1] == 96


def test_one_run_goes_on_however_short_memory_is():
    run_limit = RunLimit(8, lambda: 0)

    run_limit.note_shortage(running=0)

    assert run_limit.limit(64) == 1
