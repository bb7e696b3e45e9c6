"""What can be found wrong with a campaign before anything starts."""

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.generator.inspection import check_tool
from farm.driving.generator.requirements import requirements_of
from farm.driving.generator.tool import Tool
from farm.driving.simulators.spec import SimulatorSpec
from farm.driving.user_code.reference import check_reference
from farm.engine.campaign.checking import errors_at


def check_campaign(campaign: Campaign) -> None:
    """Raise `InputError` for the first fault, naming its place in the campaign."""
    check_simulator(campaign.simulator)
    for name, tool in campaign.tools.items():
        with errors_at(f"tools.{name}"):
            _check_tool(tool)
    for name, setup in campaign.setups.items():
        with errors_at(f"setups.{name}"):
            if setup.agent:
                check_reference(setup.agent)
            if setup.simulator:
                check_simulator(setup.simulator)
            campaign.simulator_of(name).check_setup(setup.conditions)


def check_simulator(spec: SimulatorSpec) -> None:
    """Check the files that a simulator's options name."""
    with errors_at("simulator"):
        spec.check_files()


def _check_tool(tool: Tool) -> None:
    check_tool(tool)
    if requirements_of(tool) and tool.python:
        raise InputError("Give pip or python, not both: install the packages into that Python's environment.")
    if tool.generator == "replay":
        from farm.driving.road_files.roads import read_roads

        read_roads(str(tool.params["path"]))
