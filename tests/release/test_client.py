"""The first promise: a program written against the release keeps working."""

import json
from pathlib import Path

import pytest

import farm
from farm.driving.campaign.loading import load_campaign
from tests.release import surface
from tests.release.client import program
from tests.release.stored import EVERY_GENERATOR, GENERATORS, LATEST, digests, recorded, statements


def test_names_arguments_commands_flags_and_entry_points_are_all_still_there():
    current = {*surface.python_api(), *surface.commands(), *surface.entry_points()}

    assert surface.broken(statements("surface"), current) == []


@pytest.mark.parametrize(
    ("later", "breaks"),
    [
        (lambda road, size=1, more=2, *, fast=False: 0, False),
        (lambda road=None, size=1: 0, False),
        (lambda road: 0, True),
        (lambda road, size=2: 0, True),
        (lambda road, more=2, size=1: 0, True),
        (lambda road, size=1, *, more: 0, True),
        (lambda path, size=1: 0, True),
    ],
)
def test_additions_are_told_from_breaks(later, breaks):
    released = set(surface.function("f", lambda road, size=1: 0))

    assert bool(surface.broken(released, set(surface.function("f", later)))) == breaks


def part_of(current, released):
    """`current` without the keys that have been added since."""
    if isinstance(released, dict) and isinstance(current, dict):
        return {key: part_of(current[key], released[key]) for key in released.keys() & current.keys()}
    return current


@pytest.mark.parametrize("given", ["least", "full"])
@pytest.mark.parametrize("campaign", recorded("campaigns"), ids=lambda pair: pair["least"]["simulator"])
def test_every_campaign_key_is_taken_and_keeps_its_default(campaign, given):
    current = load_campaign(campaign[given]).model_dump(mode="json")

    assert part_of(current, campaign["full"]) == campaign["full"]


def test_program_gets_the_same_roads_and_drives():
    assert program.without_a_farm() == recorded("program")["without"]


def test_program_gets_the_same_campaign(ray_cluster, tmp_path):
    assert program.on_a_farm(tmp_path / "out") == recorded("program")["on"]


@pytest.fixture(scope="module")
def every_generator(ray_cluster, tmp_path_factory):
    return Path(farm.run(EVERY_GENERATOR, tmp_path_factory.mktemp("every"), quiet=True).location)


@pytest.mark.parametrize("generator", [*GENERATORS, "replay"])
def test_same_seed_gives_the_same_tests_as_in_the_release(every_generator, generator):
    assert digests(every_generator)[generator] == recorded("generators", LATEST)["tests"][generator]


def test_the_generators_count_as_unchanged_so_that_the_releases_runs_resume(every_generator):
    sources = json.loads((every_generator / "manifest.json").read_text())["sources"]

    assert sources == recorded("generators", LATEST)["sources"]
