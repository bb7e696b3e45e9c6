"""A suite in files, ranked by the farm's own tool: what `farm prioritize` and `farm select` share."""

from collections.abc import Callable
from pathlib import Path

from farm.core.errors import InputError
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
    ranker.initialize(training_tests(train, where))
    tell(ranker.predictor.explain())
    return ranker.rank(suite)


def training_tests(train: list[str] | None, where: list[str] | None) -> list[Case]:
    """The labelled tests that `--train` and `--where` name."""
    if where and not train:
        raise InputError("--where picks among the tests of --train, which is not given.")
    return read_labelled(train, where or ()) if train else []
