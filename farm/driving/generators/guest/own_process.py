"""A tool in a process of its own, whose `Run` has the run in the farm's task for its scheduler."""

import logging
import traceback
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Callable, Dict, List, Optional, Tuple

from farm.core.errors import BudgetExhausted
from farm.core.interpreters.serving import ask
from farm.driving.generators.run import Reply, Run, arrays
from farm.driving.generators.stopwatch import Stopwatch

from .old_pipeline.clock import BUDGET_EXIT


class _Farm(Stopwatch):
    """The run's link, and a stopwatch that tells the farm's own when to begin."""

    def begin(self) -> None:
        ask("begin")
        super().begin()

    def submit(self, roads: List[Optional[bytes]], generation_s: float) -> Reply:
        return Reply(*ask("submit", roads))


class _Space(Dict[str, SimpleNamespace]):
    """`run.space`, whose family and files only the farm has."""

    def __init__(self, _: Any) -> None:
        entries, self.fixed, self.dimensions = ask("space")
        super().__init__((name, SimpleNamespace(**entry)) for name, entry in entries.items())

    def at(self, shares: Any, evenly: bool = False) -> List[Dict[str, Any]]:
        return ask("space_at", shares, evenly)

    def draw(self, rng: Any, count: int = 1) -> List[Dict[str, Any]]:
        return self.at(rng.random((count, self.dimensions)))


def _pack_test(test: Any, *_: Any) -> Optional[bytes]:
    return ask("pack_test", test.model_dump() if hasattr(test, "model_dump") else test)


def carry_out(start: Callable[[Run], None], setup: Any, seed: int) -> Tuple[bool, Optional[str]]:
    """Give a tool its run. Returns whether the budget ended it, and the traceback if an error did."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s %(message)s")
    farm = _Farm()
    arrays.space_of, arrays.pack_test = _Space, _pack_test
    arrays.rejection = lambda packed, _: ask("rejection", packed)
    try:
        start(
            Run(
                setup,
                seed,
                farm,
                lambda: Path(ask("dir")),
                farm,
                lambda: ask("history"),
                partial(ask, "record"),
            )
        )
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
