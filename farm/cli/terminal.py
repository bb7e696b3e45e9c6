"""What a campaign shows while it runs, and when it ends."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from farm.cli.progress import ProgressDisplay
from farm.core.wording import one_line
from farm.driving.results.summary import Results
from farm.engine.planning.plan import Plan
from farm.engine.results.layout import MANIFEST
from farm.engine.results.store import Store, shown

_log = logging.getLogger("farm")


class Terminal:
    """Progress goes to standard error, and the closing table to standard output."""

    def __init__(self, plan: Plan, live: bool = True, table: bool = True) -> None:
        self._location, self._live, self._table = plan.location, live, table

    def started(self, page_url: str) -> None:
        """Say where to look."""
        self._say(f"Live page: {page_url} (metrics at {page_url}metrics)")

    @contextmanager
    def progress(self, job: str) -> Iterator[Callable[[dict[str, Any]], None]]:
        """Show progress per tool."""
        if not self._live:
            yield lambda status: None
            return
        with ProgressDisplay(job) as display:
            yield display.update

    def ended(self, complete: bool) -> None:
        """Write the report and print the table. After Ctrl-C, only what is quick."""
        if not Store(self._location).exists(MANIFEST):
            return
        if complete:
            from farm.driving.report.write import write_report

            write_report(self._location)
        if self._table:
            print_summary(self._location)
        if not complete:
            _log.warning("Stopped. `farm resume %s` finishes the campaign.", shown(self._location))

    def _say(self, message: str) -> None:
        if self._live:
            print(message, file=sys.stderr, flush=True)
        else:
            _log.info(message)


def print_summary(location: str) -> None:
    """Print a results folder's totals per tool and setup, and where it is."""
    results = Results(location)
    table = Table("Tool", "Setup", box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for heading in ("Runs done", "Tests", "Invalid", "Errors", "OBEs"):
        table.add_column(heading, justify="right")
    for column in table.columns:
        column.overflow = "fold"
    for tool, setup, runs, done, *counts in results.summary.itertuples(index=False):
        table.add_row(Text(one_line(tool)), Text(one_line(setup)), f"{done}/{runs}", *map(str, counts))
    console = Console(width=None if sys.stdout.isatty() else 500, highlight=False)
    console.print(Text(f"Simulator: {one_line(results.simulator)}. Totals over all repetitions:"))
    console.print(table)
    store = Store(location)
    print(f"Results: {store}")
    if store.exists("report.html"):
        print(f"Report:  {store}/report.html")
    sys.stdout.flush()
