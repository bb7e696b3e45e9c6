"""What can be found wrong with a campaign before anything starts."""

import logging
from functools import cache

from farm.core.errors import InputError
from farm.driving.agents.agent import check_agent
from farm.driving.campaign.campaign import Campaign
from farm.driving.generator.inspection import check_tool
from farm.driving.generator.requirements import requirements_of
from farm.driving.generator.tool import Tool
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.checking import errors_at

_log = logging.getLogger(__name__)


def check_campaign(campaign: Campaign, runs_here: bool = True) -> None:
    """Raise `InputError` for the first fault, naming its place in the campaign.

    Unless it `runs_here`, the farm that runs it will judge what is installed and what its simulators can do.
    """
    check_simulator(campaign.simulator, runs_here)
    for name, tool in campaign.tools.items():
        with errors_at(f"tools.{name}"):
            _check_tool(tool)
    for name, setup in campaign.setups.items():
        with errors_at(f"setups.{name}"):
            check_agent(setup, runs_here)
            if setup.simulator:
                check_simulator(setup.simulator, runs_here)
            if runs_here:
                campaign.simulator_of(name).check_setup(setup.conditions)


def check_simulator(spec: SimulatorSpec, runs_here: bool = True) -> None:
    """Check the files that a simulator's options name, and that it is installed."""
    with errors_at("simulator"):
        spec.check_files()
        if runs_here:
            spec.check_installed()
    for caution in spec.cautions():
        _say_once(caution)


@cache
def _say_once(caution: str) -> None:
    _log.warning(caution)


def _check_tool(tool: Tool) -> None:
    check_tool(tool)
    if requirements_of(tool) and tool.python:
        raise InputError("Give pip or python, not both: install the packages into that Python's environment.")
    if tool.generator == "replay":
        from farm.driving.road_files.roads import read_roads

        read_roads(str(tool.params["path"]))
