"""`farm prioritize`."""

from farm.cli import options as flag
from farm.cli.printing import print_forecasts, say
from farm.regression.extra import require_extra


def prioritize(
    files: flag.RoadFiles,
    train: flag.Train = None,
    where: flag.Where = None,
    overhead: flag.Overhead = "30s",
    as_placed: flag.AsPlaced = False,
    profile: flag.Profile = None,
    as_json: flag.JsonLines = False,
) -> None:
    """Order a suite so that failures are found soonest."""
    require_extra()
    from farm.regression.suites import rank_suite

    ranked = rank_suite(files, train, where, flag.seconds("--overhead", overhead), as_placed, profile, say)
    print_forecasts(ranked, as_json)
