"""A built-in generator whose runs could only crash, or submit invalid tests, is refused before the start."""

import pytest

import farm
from farm.driving.before_start import check_campaign
from farm.driving.campaign.loading import load_campaign

TRAFFIC = {"scenario": "cut-in"}


def check(generator, params, setup):
    tools = {"mine": {"generator": generator, "params": params}}
    check_campaign(load_campaign({"tools": tools, "setups": {"one": setup}}))


@pytest.mark.parametrize(
    ("generator", "params", "setup", "cause"),
    [
        ("Sobol", {}, {}, "sobol varies a family's parameters; give the setup 'one'"),
        ("boundary", {}, {}, "boundary varies"),
        ("frenetic", {}, TRAFFIC, "frenetic makes roads"),
        ("boundary", {"batch": 0}, TRAFFIC, "batch is 0"),
        ("frenetic", {"random_share": 50}, {}, "random_share is 50"),
        ("gabexploit", {"population": "ten"}, {}, "population is 'ten'"),
    ],
)
def test_the_tool_and_the_cause_are_named(generator, params, setup, cause):
    with pytest.raises(farm.InputError, match=rf"tools\.mine: .*{cause}"):
        check(generator, params, setup)


@pytest.mark.parametrize(
    ("generator", "params", "setup"),
    [
        ("random", {}, TRAFFIC),
        ("boundary", {"batch": 5}, TRAFFIC),
        ("apex", {"batch": 2}, {}),
        ("deeper", {"population": 4}, {}),
        ("frenetic", {"random_share": 0}, {}),
        ("gabexploit", {"population": 4}, {}),
        ("gabexplore", {"mutation_rate": 1}, {}),
    ],
)
def test_sound_ones_pass(generator, params, setup):
    check(generator, params, setup)
