"""What a campaign shows while it runs, and when it ends."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console

from farm.cli.options import LogFormat
from farm.core import logs
from farm.core.wording import printable
from farm.engine.planning.plan import Plan
from farm.engine.results.layout import MANIFEST, REPORT
from farm.engine.results.manifest import read_manifest, track_of
from farm.engine.results.store import Store, shown
from farm.engine.track import TextTable, Track, find_track
from farm.operations.monitoring.terminal import ProgressDisplay, print_totals
from farm_actors.launch.one_off import Options, run_campaign

_log = logging.getLogger("farm")


class Terminal:
    """Progress goes to standard error, and the closing table to standard output."""

    def __init__(self, plan: Plan, live: bool = True, table: bool = True) -> None:
        self._location, self._live, self._table = plan.location, live, table
        self._preparing = threading.Thread(
            target=plan.track.prepare_report, args=[plan.campaign], name="farm-report", daemon=True
        )

    def waiting(self) -> None:
        """Get ready for the report."""
        self._preparing.start()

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
        if self._preparing.is_alive():
            self._preparing.join()  # Two threads that import one library can each find it half done.
        if not Store(self._location).exists(MANIFEST):
            return
        if complete and self._table:
            conclude(self._location)
        elif complete:
            write_report(self._location)
        elif self._table:
            print_summary(self._location)
        if not complete:
            _log.warning("Stopped. `farm resume %s` finishes the campaign.", shown(self._location))

    def _say(self, message: str) -> None:
        if self._live:
            print(message, file=sys.stderr, flush=True)
        else:
            _log.info(message)


def carry_out(
    plan: Plan, options: Options, log_format: LogFormat = LogFormat.text, table: bool = True
) -> None:
    """Run a plan in the terminal. A signal ends the command with the shell's usual status."""
    as_json = log_format is LogFormat.json
    logs.configure(as_json)
    if stopped_by := run_campaign(plan, options, Terminal(plan, live=not as_json, table=table)):
        raise typer.Exit(128 + stopped_by)


def write_report(location: str) -> None:
    """Write a results folder's report, and print its warnings."""
    _warn(_track_at(location).write_report(location))


def print_summary(location: str) -> None:
    """Print a results folder's totals, and where it is."""
    _print(_track_at(location).totals(location), location)


def conclude(location: str) -> None:
    """`write_report`, then `print_summary`."""
    notes, totals = _track_at(location).conclude(location)
    _warn(notes)
    _print(totals, location)


def _warn(notes: list[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)


def _print(totals: list[TextTable], location: str) -> None:
    console = Console(width=None if sys.stdout.isatty() else 500, highlight=False)
    print_totals(totals, console)
    store = Store(location)
    print(f"Results: {store}")
    if store.exists(REPORT):
        print(f"Report:  {store}/{REPORT}")
    sys.stdout.flush()


def _track_at(location: str) -> Track[Any]:
    return find_track(track_of(read_manifest(Store(location))))
