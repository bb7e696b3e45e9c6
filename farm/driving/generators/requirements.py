"""The packages that a tool asks for."""

from farm.core.interpreters.packages import requirements
from farm.driving.campaign.tool import Tool


def requirements_of(tool: Tool) -> list[str]:
    """The lines for pip: the tool's list, or its requirements file with the files that it includes."""
    return requirements(tool.pip)
