"""Sorts the tests in other tools' files into runs."""

import logging
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError
from farm.driving.exchange.findings import record_of, record_of_detail
from farm.driving.exchange.side_files import DETAILS_FILE, RUN_FILE, ExportedRun, SideFiles, setup_of
from farm.driving.records import TestRecord
from farm.driving.road_files.entry import entry_of
from farm.driving.road_files.folders import (
    SIMULATION_FILE,
    files_under,
    is_results_folder,
    simulation_named_by,
)
from farm.driving.road_files.roads import read_rows
from farm.driving.road_files.values import finite

log = logging.getLogger(__name__)


class FoundTest(NamedTuple):
    """A test, and where it came from."""

    file: str
    id: str
    record: TestRecord


@dataclass
class FoundRun:
    """The tests that make up one run of another tool.

    `tool` is a short and a long name, and `settings` the JSON of the recorded fields of `Setup`.
    """

    source: Path
    tool: tuple[str, str]
    settings: str
    own: ExportedRun | None = None
    generation_s: float = math.nan
    simulators: set[str] = field(default_factory=set)
    tests: list[FoundTest] = field(default_factory=list)


def gather(paths: list[str]) -> list[FoundRun]:
    """A run for each folder of single tests, and for each file of many. Unreadable files are logged."""
    folders: dict[Path, dict[Path, None]] = defaultdict(dict)
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: No such file or folder.")
        for file in files_under(path, also=(RUN_FILE, DETAILS_FILE)) if path.is_dir() else [path]:
            # The old pipeline gives each simulation a folder of its own.
            is_simulation = file.name.lower() == SIMULATION_FILE and file.parent.name.startswith("sim_")
            folders[(file.parent.parent if is_simulation else file.parent).resolve()][
                file.parent.resolve() / file.name
            ] = None
    named: set[str | None] = set()
    in_order = sorted(
        folders.items(), key=lambda item: all(file.name.lower() == SIMULATION_FILE for file in item[1])
    )
    return [run for folder, files in in_order for run in _Folder(folder, named).runs(list(files))]


class _Folder:
    def __init__(self, folder: Path, named_simulations: set[str | None]) -> None:
        self._context = SideFiles.read(folder)
        self._named = named_simulations
        self._runs: dict[tuple[object, ...], FoundRun] = {}

    def runs(self, files: list[Path]) -> list[FoundRun]:
        context = self._context
        for file in files:
            if file.name in (RUN_FILE, DETAILS_FILE) or file.parent.name in self._named:
                continue
            try:
                self._read(file)
            except InputError as error:
                log.warning("Skipped %s", error)
        if context.own:
            self._run({}, None)  # A run may have ended without a test.
        elif any(file.name == DETAILS_FILE for file in files):
            self._add_lone_details()
        runs = list(self._runs.values())
        for run in runs:
            if all(test.id.isdecimal() and len(test.id) < 19 for test in run.tests):
                run.tests.sort(key=lambda test: int(test.id))
        if len(runs) == 1:
            self._apply_statistics(runs[0])
        return runs

    def _read(self, file: Path) -> None:
        if is_results_folder(file):
            raise InputError(f"{file}: This is a results folder already; `farm merge` joins those.")
        rows = list(read_rows(str(file)))
        table = file if len(rows) > 1 or file.suffix.lower() in (".csv", ".tsv", ".parquet") else None
        for count, row in enumerate(rows, 1):
            entry = entry_of(row, str(count) if table else file.stem)
            record = record_of(row, entry, setup_of(self._context.settings(row.fields)))
            run = self._run(row.fields, table)
            run.tests.append(FoundTest(str(file), entry.id, record))
            if simulator := self._context.simulator(row):
                run.simulators.add(simulator)
            self._named.add(simulation_named_by(entry))

    def _run(self, fields: dict[str, object], table: Path | None) -> FoundRun:
        context = self._context
        tool, settings = context.tool(fields, table), context.settings(fields)
        group = [str(fields.get(name)) for name in ("group", "setup", "repetition")]
        key = () if context.own else (table, tool, settings, *group)
        return self._runs.setdefault(key, FoundRun(table or context.folder, tool, settings, context.own))

    def _add_lone_details(self) -> None:
        context = self._context
        present = {test.id for run in self._runs.values() for test in run.tests}
        for detail in context.details:
            if (test_id := str(detail.get("test_id"))) not in present:
                run = self._run({}, None)
                record = record_of_detail(detail, setup_of(run.settings))
                run.tests.append(FoundTest(str(context.folder / DETAILS_FILE), test_id, record))
                run.simulators.update(filter(None, [context.simulator(None)]))

    def _apply_statistics(self, run: FoundRun) -> None:
        statistics = self._context.statistics
        counted = finite(statistics.get("test_generated")) or len(run.tests)
        if counted > len(run.tests):
            message = "%s: generation_stats.csv counts %d tests; the figures will be those of the %d found."
            log.warning(message, run.source, counted, len(run.tests))
        total_s = finite(statistics.get("real_time_generation"))
        if total_s is not None and counted > 0 and not run.own:
            run.generation_s = total_s / counted * len(run.tests)
