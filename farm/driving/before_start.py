"""What can be found wrong with a campaign before anything starts."""

import logging

from farm.driving.agents.agent import check_agent
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.pools import require_own_instances
from farm.driving.campaign.tool import Tool
from farm.driving.formats.spaces import driven_under
from farm.driving.generators.built_in import check_built_in
from farm.driving.generators.inspection import check_tool
from farm.driving.simulators.registry import check_simulator
from farm.engine.campaign.checking import errors_at


def check_campaign(campaign: Campaign, runs_here: bool = True) -> None:
    """Raise `InputError` for the first fault, naming its place in the campaign.

    Unless it `runs_here`, the farm that runs it will judge what is installed and what its simulators can do.
    """
    check_simulator(campaign.simulator, runs_here)
    require_own_instances(campaign.simulators())
    for name, tool in campaign.tools.items():
        with errors_at(f"tools.{name}"):
            _check_tool(tool, campaign)
    for name, setup in campaign.setups.items():
        with errors_at(f"setups.{name}"):
            check_agent(setup, runs_here)
            if setup.simulator:
                check_simulator(setup.simulator, runs_here)
            variants = driven_under(setup.conditions) if setup.scenario else [(None, setup.conditions)]
            for scenario, variant in variants if runs_here else ():
                campaign.simulator_of(name).check_setup(variant)
                if scenario:
                    campaign.simulator_of(name).check_scenario(scenario, variant)


def _check_tool(tool: Tool, campaign: Campaign) -> None:
    check_tool(tool)
    check_built_in(tool, campaign.setups)
    tool.requirements()
    if tool.generator == "replay":
        from farm.driving.formats.road_files.conditions import setups_of
        from farm.driving.formats.road_files.roads import read_roads

        entries = read_roads(str(tool.params["path"]))
        for name, setup in campaign.setups.items():
            if recorded := next((one for one in setups_of(entries, setup) if one != setup), None):
                logging.getLogger("farm").warning(
                    "Setup %s replays with %s, but the roads record %s.",
                    name,
                    setup.in_words(),
                    recorded.in_words(),
                )
