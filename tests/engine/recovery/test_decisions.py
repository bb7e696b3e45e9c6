"""The rules that the fault schedules stay clear of: when to give up."""

from farm.engine.campaign.runs import RunKey
from farm.engine.recovery.attempts import Attempt, AttemptId, Ended, Lost, Progress
from farm.engine.recovery.liveness import Liveness
from farm.engine.recovery.losses import LossStreak
from farm.engine.recovery.runs import REINSTALL_AFTER_S, RunStates
from farm.engine.recovery.silence import Silences
from farm.engine.results.runs import RunRecord
from farm.engine.scheduling.backlog import Group
from farm.engine.scheduling.run_limit import RunLimit

KEY = RunKey("tool", "setup", 1)
ID = AttemptId("job", KEY, 1)


def one_run():
    runs = RunStates(RunLimit(None, lambda: 0), lambda key: Group(""), lambda: 5.0)
    runs.carry_on([KEY])
    return runs


def attempt(runs, ending, stored=0):
    runs.take(workers=1)
    return runs.begin(Attempt(ID, Progress(stored))) or runs.end(Ended(ID, ending))


def test_third_loss_without_progress_makes_a_run_crashed():
    runs = one_run()

    *retried, record = [attempt(runs, Lost("It was killed."), stored) for stored in (0, 0, 1, 1, 1)]

    assert retried == [None] * 4
    assert (record.status, record.attempts) == ("crashed", 4)
    assert record.error.endswith("It was killed.")
    assert runs.all_ended


def test_the_farms_own_troubles_never_make_a_run_crashed():
    runs = one_run()

    assert not any(attempt(runs, ending) for ending in ["abandoned", "crowded"] * 5)
    assert attempt(runs, RunRecord("done")).attempts == 6


def test_run_that_keeps_losing_touch_is_left_unfinished():
    runs = one_run()

    *retried, record = [attempt(runs, "abandoned", stored) for stored in [0] * 9 + [1] * 11]

    assert (retried, record.status, runs.all_ended) == ([None] * 19, "cancelled", True)
    assert "lost touch with the farm 10 times" in runs.given_up[KEY]


def test_silent_node_is_named_then_left_and_is_taken_back_under_a_new_id():
    now, said = 0, []
    silences = Silences(lambda: now, said.append)

    def after(seconds, alive, answered):
        nonlocal now
        for _ in range(seconds):
            now += 1
            silences.update(alive, answered)
        return set(silences.unreachable), set(silences.cut_off)

    both = {"1": "one", "2": "two"}
    assert after(10, both, []) == after(1, both, both) == after(5, both, ["1"]) == (set(), set())
    assert after(1, both, ["1"]) == ({"two"}, set())
    assert (silences.may_explain("two"), silences.may_explain("one")) == (True, False)
    assert after(30, both, ["1"]) == after(60, {"1": "one"}, ["1"]) == ({"two"}, {"two"})
    assert not silences.may_explain(None)
    assert after(1, {"1": "one", "3": "two"}, ["1", "3"]) == (set(), set())
    assert [message[:22] for message in said] == ["Node two can't be reac", "Node two answers again"]


def test_run_that_diverged_starts_afresh():
    runs = one_run()

    attempt(runs, "diverged")

    assert runs.take(workers=1) == (KEY, True)


def test_losses_that_are_far_apart_are_no_streak():
    streak = LossStreak(2, iter([0, 10, 100, 110]).__next__, forgiven_after_s=60)

    assert [streak.note_loss() or streak.is_hopeless for _ in range(3)] == [False, False, True]


def test_silence_counts_after_a_first_answer_and_not_while_the_checker_sleeps():
    now = 0
    liveness = Liveness(1, 20, lambda: now)

    def check_after(*gaps_s):
        nonlocal now
        for gap_s in gaps_s:
            now += gap_s
            verdict = liveness.check()
        return verdict

    assert check_after(*[5] * 10) == "well"
    liveness.note_answer()
    assert [check_after(1), check_after(1000), check_after(5, 5, 5)] == ["ping", "well", "frozen"]


def test_failed_install_is_tried_again_once_ray_has_forgotten_it():
    now = 0
    runs = RunStates(RunLimit(None, lambda: 0), lambda key: Group(""), lambda: now)
    runs.carry_on([KEY])
    failure = Lost("The index is down.", not_installed=True)

    assert (attempt(runs, failure), runs.take(workers=1), runs.all_ended) == (None, None, False)
    now = REINSTALL_AFTER_S
    assert attempt(runs, failure).error.endswith("could not be installed.\nThe index is down.")


def test_halted_setup_starts_no_run_again():
    runs, other = one_run(), RunKey("tool", "other", 1)
    runs.halt("setup", "Its agent fails.")
    assert runs.all_ended

    runs.carry_on([KEY, other])
    runs.put_back(KEY)

    assert [runs.take(workers=9), runs.take(workers=9)] == [(other, False), None]
