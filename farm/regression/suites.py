"""A suite in files, ranked by the farm's own tool: what `farm prioritize` and `farm select` share."""

from collections.abc import Callable
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.results.eras import mismatches, stored_in
from farm.driving.simulators.builtin.named import INFERRED_NAME, described
from farm.driving.simulators.builtin.profile import load_profile
from farm.driving.simulators.era import era_of_profile
from farm.regression.case import Case
from farm.regression.sources import read_labelled, read_suite
from farm.regression.tools.farm_tool import FarmTool, Forecast


def rank_suite(
    files: list[str],
    train: list[str] | None,
    where: list[str] | None,
    overhead_s: float,
    as_placed: bool,
    profile: Path | None,
    tell: Callable[[str], None],
) -> list[Forecast]:
    """The suite's tests, best first. `tell` hears what the forecasts rest on."""
    ranker = FarmTool(overhead_s, as_placed, profile)
    suite = read_suite(files)
    ranker.predictor.learn(training_tests(train, where), suite)
    tell(ranker.predictor.explain())
    for caution in cautions([*files, *(train or ())], as_placed, profile):
        tell(caution)
    return ranker.rank(suite)


def cautions(sources: list[str], as_placed: bool, profile: Path | None) -> list[str]:
    """What to know of the profile, and of how `--as-placed` suits it and the release behind the tests."""
    loaded = load_profile(profile)
    said = [f"The profile is {described(INFERRED_NAME)}."] if loaded.name == INFERRED_NAME else []
    if not as_placed:
        return said
    said += mismatches(stored_in(sources), era_of_profile(profile, loaded.graph))
    if loaded.graph == "even":
        return [*said, "Warning: --as-placed gains nothing on this profile, whose graph ignores the heading."]
    return [*said, "--as-placed predicts BeamNG.tech up to 0.32. From 0.33 on, leave it out."]


def training_tests(train: list[str] | None, where: list[str] | None) -> list[Case]:
    """The labelled tests that `--train` and `--where` name."""
    if where and not train:
        raise InputError("--where picks among the tests of --train, which is not given.")
    return read_labelled(train, where or ()) if train else []
