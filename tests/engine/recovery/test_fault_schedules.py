"""Seeded schedules of deaths, outages, delays and stale messages. `check` repeats one exactly."""

import logging
from collections import Counter

import pytest

from farm import FarmError
from farm.driving.campaign.campaign import Campaign
from farm.driving.scheduling.scheduler import Scheduler
from farm.engine.recovery.attempts import Fence
from tests.engine.recovery.simulation import faults
from tests.engine.recovery.simulation.actors import Farm
from tests.engine.recovery.simulation.ports import run_job
from tests.engine.recovery.simulation.world import World

SCHEDULES = 2000
SETUPS = {"counted": {"budget": "7 tests", "repetitions": 2}, "timed": {"budget": "200s"}}
CAMPAIGN = Campaign.model_validate({"tools": {"tool": "random"}, "setups": SETUPS})


@pytest.fixture(autouse=True)
def quiet(caplog):
    caplog.set_level(logging.ERROR, "farm")


def stored_by(farm):
    assert run_job(farm) == "done"
    assert {key: end.status for key, end in farm.disk.ended.items()} == dict.fromkeys(CAMPAIGN.runs(), "done")
    assert not any(end.diverged for end in farm.disk.ended.values())
    return {key: [test[:4] for test in tests] for key, tests in farm.disk.tests.items()}


@pytest.fixture(scope="module")
def undisturbed():
    """Each run's tests, as (number, road, finding, charge)."""
    return stored_by(Farm(World(0), CAMPAIGN, simulators=1))


def check(seed, undisturbed):
    farm = Farm(World(seed), CAMPAIGN, simulators=1 + seed % 3)
    hits = faults.schedule(farm, within_s=8)
    assert stored_by(farm) == undisturbed
    return hits


def test_undisturbed_runs_spend_their_budget_on_tests_that_are_each_stored_once(undisturbed):
    for key, tests in undisturbed.items():
        numbers, roads, _, charges = zip(*tests, strict=True)
        assert list(numbers) == list(range(1, len(set(roads)) + 1))
        assert len(tests) == 7 if key.setup == "counted" else 150 < sum(charges) <= 200


@pytest.mark.parametrize(
    "seeds", [range(200), pytest.param(range(200, SCHEDULES), marks=pytest.mark.thorough)]
)
def test_every_schedule_ends_with_the_tests_and_charges_of_an_undisturbed_job(undisturbed, seeds):
    hits = Counter()
    for seed in seeds:
        try:
            hits += check(seed, undisturbed)
        except Exception as error:
            error.add_note(f"The seed was {seed}.")
            raise

    assert all(hits[fault.__name__] > len(seeds) / 4 for fault in faults.FAULTS), hits


@pytest.mark.parametrize("on_divergence", ["continue", "restart"])
def test_tool_that_never_repeats_itself_gets_exactly_its_budget(on_divergence):
    values = {"tools": {"unseeded": "random"}, "setups": SETUPS, "on_divergence": on_divergence}
    campaign, marked, superseded = Campaign.model_validate(values), 0, 0
    for seed in range(SCHEDULES // 8):
        farm = Farm(World(seed), campaign, simulators=1 + seed % 3)
        faults.schedule(farm, within_s=8)

        assert run_job(farm) == "done", seed

        for key, tests in farm.disk.tests.items():
            end, spent = farm.disk.ended[key], sum(test.charged_s for test in tests)
            assert end.status == "done", seed
            assert [test.number for test in tests] == list(range(1, len(tests) + 1)), seed
            assert len(tests) == 7 if key.setup == "counted" else 150 < spent <= 200, seed
            assert "error" not in {test.finding.outcome for test in tests}, seed
            marked += end.diverged
        superseded += farm.disk.superseded.total()
    assert (marked > 50, superseded > 50) == (on_divergence == "continue", on_divergence == "restart")
    assert not (marked and superseded)


def test_schedules_notice_a_scheduler_that_takes_an_outage_for_bad_roads(undisturbed, monkeypatch):
    end_probe = Scheduler._end_probe
    monkeypatch.setattr(
        Scheduler, "_end_probe", lambda scheduler, lease, _: end_probe(scheduler, lease, None)
    )

    with pytest.raises(AssertionError):
        for seed in range(SCHEDULES):
            check(seed, undisturbed)


def test_schedules_notice_a_fence_that_admits_stale_attempts(undisturbed, monkeypatch):
    monkeypatch.setattr(Fence, "admits", lambda fence, attempt_id: attempt_id.key in fence._latest)

    with pytest.raises((AssertionError, FarmError)):
        for seed in range(SCHEDULES):
            check(seed, undisturbed)
