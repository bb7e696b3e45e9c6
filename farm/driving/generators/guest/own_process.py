"""A tool in a process of its own, whose `Run` has the run in the farm's task for its scheduler."""

import logging
import traceback
from pathlib import Path
from typing import Any, Callable, List, Optional, Tuple

from farm.core.errors import BudgetExhausted
from farm.core.interpreters.serving import ask
from farm.driving.generators.run import Reply, Run
from farm.driving.generators.stopwatch import Stopwatch

from .old_pipeline.clock import BUDGET_EXIT


class _Farm(Stopwatch):
    """The run's link, and a stopwatch that tells the farm's own when to begin."""

    def begin(self) -> None:
        ask("begin")
        super().begin()

    def submit(self, roads: List[Optional[bytes]], generation_s: float) -> Reply:
        return Reply(*ask("submit", roads))


def carry_out(start: Callable[[Run], None], setup: Any, seed: int) -> Tuple[bool, Optional[str]]:
    """Give a tool its run. Returns whether the budget ended it, and the traceback if an error did."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    farm = _Farm()
    try:
        start(Run(setup, seed, farm, lambda: Path(ask("dir")), farm, lambda: ask("history")))
    except BudgetExhausted:
        return True, None
    except SystemExit as stop:
        return stop.code == BUDGET_EXIT, None if stop.code in (
            0,
            None,
            BUDGET_EXIT,
        ) else traceback.format_exc()
    except BaseException:
        return False, traceback.format_exc()
    return False, None
