"""Runs the campaign that estimates how often each setup's agent fails."""

from pathlib import Path

from farm.core.errors import InputError
from farm.driving.analysis.estimates import GENERATOR
from farm.driving.campaign.campaign import Campaign
from farm.driving.failures.workspace import CarryOut, Workspace
from farm.driving.formats.spaces import space_of
from farm.driving.results.folder import ResultsFolder
from farm.engine.campaign.checking import changed
from farm.engine.results.layout import REPORT
from farm.engine.track import find_track

DEFAULT_TESTS, LEAST_TESTS = 10_000, 20


def drive_estimates(
    campaign: Campaign, tests: int | None, out: Path | None, carry_out: CarryOut
) -> ResultsFolder:
    """One run for each setup, of so many `tests`, or else of the setup's own budget if it names one."""
    setups = {}
    for name, setup in campaign.setups.items():
        if not getattr(space_of(setup), "dimensions", 0):
            raise InputError(
                f"{campaign.name}: setup '{name}' has nothing to draw from. "
                "Give it a scenario, and a range or a distribution in its parameters."
            )
        own = setup.budget.amount if "budget" in setup.model_fields_set else DEFAULT_TESTS
        if not tests and (setup.budget.kind != "tests" or own < LEAST_TESTS):
            raise InputError(
                f"{campaign.name}: setup '{name}' has a budget of {setup.budget}, and an estimate takes "
                f"{LEAST_TESTS} tests or more. Change it, or give --tests."
            )
        setups[name] = changed(setup, {"budget": f"{tests or own:.0f} tests", "repetitions": 1})
    kept = campaign.keep_traces if "keep_traces" in campaign.model_fields_set else "failures"
    campaign = changed(campaign, {"setups": setups, "keep_traces": kept})
    find_track().check(campaign)
    asked = {"campaign": campaign.comparable(), "setups": campaign.identities()}
    return Workspace(out, GENERATOR, {}, asked, carry_out, REPORT).run("", campaign)
