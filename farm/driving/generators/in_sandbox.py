"""The process of a sandboxed tool. It has a real `Run`, and only roads and findings cross to the farm."""

import base64
import logging
import sys
import traceback
from pathlib import Path
from typing import Any

from farm.core.errors import BudgetExhausted
from farm.driving.campaign.tool import Tool
from farm.driving.generators.guest.client import Channel
from farm.driving.generators.launch import launch
from farm.driving.generators.run import Reply, Run
from farm.driving.generators.stopwatch import Stopwatch
from farm.driving.oracle.records import Finding
from farm.driving.scenario.setup import Setup


class _Farm(Stopwatch):
    """The run's link, and a stopwatch that tells the farm's own when to begin."""

    def __init__(self, channel: Channel) -> None:
        super().__init__()
        self._ask = channel.ask

    def begin(self) -> None:
        self._ask("begin")
        super().begin()

    def submit(self, roads: list[bytes | None], generation_s: float) -> Reply:
        texts = [None if road is None else base64.b64encode(road).decode() for road in roads]
        findings, remaining = self._ask("submit", roads=texts)
        return Reply(list(map(_finding, findings)), remaining)

    def history(self) -> list[tuple[bytes, Finding]]:
        return [(base64.b64decode(road), _finding(values)) for road, values in self._ask("history")]


def main() -> None:
    """Run the tool that the farm names, and report how it ended."""
    channel = Channel()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    job, farm = channel.ask("job"), _Farm(channel)
    run = Run(
        Setup.model_validate(job["setup"]), job["seed"], farm, lambda: Path(job["dir"]), farm, farm.history
    )
    if run.setup.budget.kind == "wall":
        run.validate([])  # Loads Numba, before the farm's clock runs.
    error = None
    try:
        launch(Tool.model_validate(job["tool"]), run)
    except BudgetExhausted:
        pass
    except SystemExit as stop:
        error = None if stop.code in (0, None) else traceback.format_exc()
    except BaseException:
        error = traceback.format_exc()
    sys.stdout.flush()
    channel.ask("end", error=error)


def _finding(values: list[Any]) -> Finding:
    return Finding(*values[:-1])._replace(trace=values[-1] and base64.b64decode(values[-1]))
