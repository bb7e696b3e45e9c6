"""A tool in its sandbox. It has the farm's libraries, so only roads and findings cross to the farm."""

import sys

from farm.driving.campaign.tool import Tool
from farm.driving.generators.guest.own_process import carry_out
from farm.driving.generators.launch import launch
from farm.driving.generators.run import Run
from farm.driving.scenario.setup import Setup


class SandboxedTool:
    """The tool, as the farm's `RemoteObject`. `folders` hold the farm's packages."""

    def __init__(self, tool: Tool, folders: list[str]) -> None:
        self._tool = tool
        sys.path += folders

    def run(self, setup: Setup, seed: int) -> tuple[bool, str | None]:
        """As `carry_out`."""
        return carry_out(self._start, setup, seed)

    def _start(self, run: Run) -> None:
        if run.setup.budget.kind == "wall":
            run.validate([])  # Loads Numba, before the farm's clock runs.
        launch(self._tool, run)
