"""Which parts of an author's campaign go into a sandbox, and which can't."""

from pathlib import Path

from farm.core.errors import InputError
from farm.core.interpreters.packages import require_plain, requirements
from farm.core.user_code.installed import installed_generators
from farm.driving.agents.naming import BUILT_IN
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.tool import Tool
from farm.driving.scenario.families import FAMILIES
from farm.driving.scenario.setup import SANDBOX, AgentOptions
from farm.engine.campaign.checking import errors_at


def is_built_in(tool: Tool) -> bool:
    """Whether a tool runs only the farm's own code."""
    entry = installed_generators().get(tool.generator)
    return bool(entry and entry.module.startswith("farm_generators.") and not tool.pip)


def needs_sandbox(tool: Tool) -> bool:
    """All of an author's tools do, but for a built-in one as it comes."""
    return not is_built_in(tool) or bool(tool.params or tool.memory or tool.python)


def with_sandboxed_agents(campaign: Campaign) -> Campaign:
    """The campaign with `SANDBOX` as the Python of every agent, but for a built-in one as it comes."""
    setups = {
        name: setup
        if not setup.agent or (setup.agent in BUILT_IN and setup.agent_options == AgentOptions())
        else setup.replacing(agent_options=setup.agent_options.replacing(python=SANDBOX))
        for name, setup in campaign.setups.items()
    }
    return campaign.replacing(setups=setups)


def require_sandboxable(campaign: Campaign, files: Path, agents_too: bool = True) -> None:
    """Raise `InputError` for an option that a sandbox can't give. `files` holds all that the job brought."""
    for name, tool in campaign.tools.items():
        with errors_at(f"tools.{name}"):
            _check_environment(tool, files)
            if tool.gpus:
                raise InputError("An author's code runs in a sandbox, which has no GPU. Leave out `gpus`.")
    for name, setup in campaign.setups.items() if agents_too else ():
        with errors_at(f"setups.{name}"):
            _check_environment(setup.agent_options, files)
            if setup.scenario and setup.scenario not in FAMILIES:
                raise InputError(
                    "An author's own family would run outside the sandbox. Let your generator make the "
                    "scenarios, or use a built-in family."
                )


def _check_environment(part: Tool | AgentOptions, files: Path) -> None:
    if part.python:
        raise InputError("An author's code runs in a sandbox, in the farm's Python. Use `pip`, not `python`.")
    require_plain(requirements(part.pip, within=files))
