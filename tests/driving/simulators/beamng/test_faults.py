"""Hangs, crashes and nonsense, under the real scheduling policy."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from farm.core.errors import InputError, SimulatorFault
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.releases import NEWEST
from farm.driving.simulators.runner import SimulatorRunner
from tests.driving.simulators.beamng.roads import GENTLE, SHORT, short

SETUP = Setup()
AT_LAUNCH = ["Hello", "GetSystemInfo", "GetEnvironmentPaths"]
PHASE_OF = {
    **dict.fromkeys(
        ["CreateScenario", "Pause", "SetPhysicsDeterministic", "FPSLimit", "LoadScenario"], "load"
    ),
    **dict.fromkeys(
        ["GetPlayerVehicleID", "GetCurrentVehicles", "StartVehicleConnection", "V.Hello"], "load"
    ),
    **dict.fromkeys(["StartScenario", "V.SetAiAggression", "V.SetAiSpeed", "V.SetDriveInLane"], "start"),
    **dict.fromkeys(["V.SetAiMode", "V.SetAiWaypoint"], "start"),
    **dict.fromkeys(["SensorRequest", "V.SensorRequest", "GetBBoxCorners", "Step"], "drive"),
}
# 0.26 is asked for neither the player nor its paths, and has two messages of its own in a load.
OF_0_26 = dict.fromkeys(["EngineFlags", "GetDecalRoadEdges"], "load")
ACTIONS = ["hang", "crash", "garbage", "reset"]
AFTER_THE_VERDICT = ["StopScenario", "DeleteScenario", "Quit"]
# Far more than an answer takes, even on a busy machine. The waits overlap, so they cost little.
PATIENCE_S = 4
DEADLINES = dict.fromkeys(["load_timeout", "reply_timeout", "close_timeout"], PATIENCE_S)


def at_launch(release):
    return AT_LAUNCH[: 1 + (release >= "0.32") + (release >= "0.35")]


def in_a_test(release):
    if release == "0.26":
        return [*(message for message in PHASE_OF if message != "GetPlayerVehicleID"), *OF_0_26]
    return list(PHASE_OF)


def two_tests(home, **options):
    def submit(run):
        run.execute_many([short(20), short(30)])

    return rehearse(submit, Setup(budget="2h"), 1, home.spec(sample_interval_s=0.5, **options))


def stored(records):
    return [(r.number, r.road_points, r.charged_s, r.finding.outcome, r.finding.trace) for r in records]


def side_by_side(function, items, gap_s=0.0):
    with ThreadPoolExecutor(len(items) if gap_s else 2) as threads:
        futures = {item: time.sleep(gap_s) or threads.submit(function, item) for item in items}
    return {item: future.result() for item, future in futures.items()}


def test_the_faults_below_cover_every_message_of_a_test(install, release):
    home = install(release=release)
    two_tests(home)

    sent = {request["type"] for request in home.journals()[0][1:]}
    assert sent == {*at_launch(release), *in_a_test(release), *AFTER_THE_VERDICT}


@pytest.mark.parametrize("action", ACTIONS)
def test_fault_at_any_message_loses_doubles_and_charges_nothing(install, release, action):
    """BeamNGpy#249. Another Python is slow to start, so there each message meets one action."""
    expected = stored(two_tests(install(release=release)))
    messages = [*in_a_test(release), *AFTER_THE_VERDICT]
    if release != NEWEST.name:
        messages = messages[ACTIONS.index(action) :: len(ACTIONS)]

    def suffer(message):
        home = install({"at": message, "do": action}, release=release)
        records = two_tests(home, **DEADLINES if action == "hang" else {})
        return home, records

    outcomes = side_by_side(suffer, messages, gap_s=0.25 if action == "hang" else 0)
    for message, (home, records) in outcomes.items():
        assert home.strikes() == 1, message
        assert stored(records) == expected, message
        assert [record.attempts for record in records] == [1 if message in AFTER_THE_VERDICT else 2, 1], (
            message
        )
        assert len(home.journals()) == (1 if message == "Quit" else 2), message
        assert not list(home.users.iterdir()), message


@pytest.mark.parametrize("action", ["wrong_type", "no_id", "hollow", "lua_error", "nan", "jump", "kill"])
def test_nonsense_in_mid_drive_is_retried_and_never_judged(install, action):
    """BeamNGpy#258"""
    home = install({"at": "V.SensorRequest", "do": action, "skip": 3})

    first, second = two_tests(home)

    assert (first.finding.outcome, first.attempts, first.finding.obe) == ("pass", 2, None)
    assert first.charged_s == second.charged_s


@pytest.mark.parametrize("action", ["hollow", "lua_error", "nan"])
def test_nonsense_from_the_oldest_release_is_retried_too(install, action):
    first, _ = two_tests(install({"at": "V.SensorRequest", "do": action, "skip": 3}, release="0.26"))

    assert (first.finding.outcome, first.attempts) == ("pass", 2)


def test_half_a_reply_or_another_requests_reply_ends_at_the_deadline(install):
    def suffer(action):
        return two_tests(install({"at": "Step", "do": action}), **DEADLINES)[0]

    for record in side_by_side(suffer, ["truncated", "wrong_id", "mute"], gap_s=0.25).values():
        assert (record.finding.outcome, record.attempts) == ("pass", 2)


def test_fault_at_any_message_of_the_launch_is_followed_by_a_good_one(install):
    def suffer(fault):
        home = install({"at": fault[0], "do": fault[1]})
        with closing(SimulatorRunner(home.spec(launch_timeout=PATIENCE_S))) as runner:
            with pytest.raises(SimulatorFault, match="failed in launch"):
                runner.start()
            return runner.test(SHORT, SETUP).outcome

    faults = [(message, action) for message in AT_LAUNCH for action in ("hang", "crash", "hollow")]
    assert set(side_by_side(suffer, faults, gap_s=0.25).values()) == {"pass"}


def test_stall_names_its_phase_and_deadline_and_keeps_the_log(install):
    """sdc-scissor#62"""

    def suffer(stall):
        message, phase, option = stall
        home = install({"at": message, "do": "hang"}, helpers=True)
        started = time.monotonic()
        with pytest.raises(SimulatorFault) as caught:
            SimulatorRunner(home.spec(**{option: 2})).test(SHORT, SETUP)
        assert time.monotonic() - started < 30  # The other deadlines are a minute or more.
        assert f"failed in {phase}: it did not finish within {option} (2 s)." in str(caught.value)
        assert str(caught.value).endswith(f"hang at {message}")
        assert not home.survivors()

    stalls = [
        ("launch", "launch", "launch_timeout"),
        ("LoadScenario", "load", "load_timeout"),
        ("StartScenario", "start", "reply_timeout"),
        ("Step", "drive", "drive_timeout"),
    ]
    side_by_side(suffer, stalls, gap_s=0.25)


def test_drive_that_crawls_ends_at_its_deadline(install, runner):
    with pytest.raises(SimulatorFault, match=r"drive_timeout \(0.3 s\)"):
        runner(install(step_delay_s=0.02).spec(drive_timeout=0.3)).test(GENTLE, SETUP)


def test_crash_is_reported_with_its_code_and_both_logs(install, runner, release):
    """BeamNGpy#258"""
    home = install({"at": "Step", "do": "crash", "skip": 5}, helpers=True, release=release)

    with pytest.raises(SimulatorFault) as caught:
        runner(home.spec()).test(SHORT, SETUP)

    summary, *log = str(caught.value).splitlines()
    assert summary.endswith("failed in drive: it exited with code 3.")
    assert {"The rendering device was lost", "E|stand-in| crash at Step"} <= set(log)
    assert not home.survivors()


def test_kill_from_outside_is_named(install, runner):
    with pytest.raises(SimulatorFault, match=r"failed in launch: it died of signal 9 \(SIGKILL\)"):
        runner(install({"at": "launch", "do": "kill"}).spec()).start()


def test_road_that_always_kills_it_becomes_an_error_and_the_others_finish(install):
    """cps-tool-competition#3"""
    home = install({"at": "Step", "do": "crash", "road_x": 30, "times": 99})

    records = rehearse(lambda run: run.execute_many([short(x) for x in (20, 30, 40)]), SETUP, 1, home.spec())

    assert [(r.finding.outcome, r.attempts) for r in records] == [("pass", 1), ("error", 3), ("pass", 1)]
    assert records[1].finding.obe is None
    assert "exited with code 3" in records[1].finding.reason
    assert home.strikes() == 3


def test_missing_licence_is_named_at_start_up(install, runner):
    """cps-tool-competition#12"""
    home = install()
    (home.path / "tech.key").unlink()

    with pytest.raises(InputError, match=r"no valid licence. Put your tech.key in .*BeamNG.tech.v0.39"):
        runner(home.spec()).start()


def test_other_release_is_named_at_start_up(install, runner):
    with pytest.raises(InputError, match=r"protocol v1.23.*Install BeamNG.tech 0.39"):
        runner(install(protocol="v1.23").spec()).start()


def test_replacement_gets_a_clean_user_folder(install):
    """cps-tool-competition#12"""
    home = install({"at": "Step", "do": "crash"})
    two_tests(home)

    assert len(set(home.flag("-userpath"))) == 2
    assert [launch["inherited"] for launch in home.requests("launch")] == [[], []]
