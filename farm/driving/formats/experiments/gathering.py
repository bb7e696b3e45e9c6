"""Sorts the tests in other tools' files into runs."""

import logging
import math
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.driving.formats.experiments.findings import record_of, record_of_detail
from farm.driving.formats.experiments.side_files import (
    DETAILS_FILE,
    SIDE_FILES,
    ExportedRun,
    SideFiles,
    setup_of,
)
from farm.driving.formats.road_files.entry import entry_of
from farm.driving.formats.road_files.folders import (
    SIMULATION_FILE,
    files_under,
    is_results_folder,
    simulation_named_by,
)
from farm.driving.formats.road_files.roads import read_rows
from farm.driving.formats.road_files.values import finite
from farm.driving.oracle.records import TestRecord

log = logging.getLogger(__name__)


class FoundTest(NamedTuple):
    """A test, and where it came from. `reason` is as the file has it, with any simulation's name."""

    file: str
    id: str
    record: TestRecord
    reason: object = None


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
    # The name that its file or folder alone would give its tool.
    place_name: str = ""


class CountedRun(NamedTuple):
    """A run of which only statistics are left. It can't be scored, so it is named instead of imported."""

    source: str
    tool: str
    tests: int | None
    failures: int | None

    def __str__(self) -> str:
        counts = [
            count_of(count, noun)
            for count, noun in ((self.tests, "test"), (self.failures, "failure"))
            if count is not None
        ]
        return (
            f"{self.source}: {self.tool}'s run is left out. "
            f"Its statistics count {' and '.join(counts) or 'nothing'}, but it has no test's file."
        )


def gather(paths: list[str]) -> tuple[list[FoundRun], list[CountedRun]]:
    """A run for each folder of single tests, and for each file of many. Unreadable files are logged."""
    folders: dict[Path, dict[Path, None]] = defaultdict(dict)
    for path in map(Path, paths):
        if not path.exists():
            raise InputError(f"{path}: No such file or folder.")
        for file in files_under(path, also=SIDE_FILES) if path.is_dir() else [path]:
            # The old pipeline gives each simulation a folder of its own.
            is_simulation = file.name.lower() == SIMULATION_FILE and file.parent.name.startswith("sim_")
            folders[(file.parent.parent if is_simulation else file.parent).resolve()][
                file.parent.resolve() / file.name
            ] = None
    named: set[str | None] = set()
    in_order = sorted(
        folders.items(), key=lambda item: all(file.name.lower() == SIMULATION_FILE for file in item[1])
    )
    runs, counted = [], []
    for path, files in in_order:
        folder = _Folder(path, named)
        runs += (own := folder.runs(list(files)))
        if not own and (statistics := folder.counted_run()):
            log.warning("%s", statistics)
            counted.append(statistics)
    for run in runs:
        if not run.tests and not run.own:
            _join_its_kin(run, [other for other in runs if other.tests])
    return runs, counted


def _join_its_kin(empty: FoundRun, others: list[FoundRun]) -> None:
    """Give a table without rows the tool and settings of the runs named like it, to be in their mean."""
    kin = [other for other in others if other.place_name == empty.place_name]
    if len({other.tool for other in kin}) == 1:
        empty.tool = kin[0].tool
    if len({other.settings for other in kin or others}) == 1:
        empty.settings, empty.simulators = (kin or others)[0].settings, (kin or others)[0].simulators
    log.warning("%s: It counts as a run of %s that found nothing.", empty.source, empty.tool[0])


class _Folder:
    def __init__(self, folder: Path, named_simulations: set[str | None]) -> None:
        self._context = SideFiles.read(folder)
        self._named = named_simulations
        self._runs: dict[tuple[object, ...], FoundRun] = {}

    def runs(self, files: list[Path]) -> list[FoundRun]:
        context = self._context
        for file in files:
            if file.name in SIDE_FILES or file.parent.name in self._named:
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

    def counted_run(self) -> CountedRun | None:
        """What the folder's statistics count, if it has any."""
        context = self._context
        if not (context.statistics or context.oob_statistics):
            return None
        failures = context.statistics.get("test_failed", context.oob_statistics.get("total_oob"))
        tests, failed = (
            None if count is None else int(count)
            for count in map(finite, (context.statistics.get("test_generated"), failures))
        )
        return CountedRun(str(context.folder), context.tool({}, None)[0], tests, failed)

    def _read(self, file: Path) -> None:
        if is_results_folder(file):
            raise InputError(f"{file}: This is a results folder already; `farm merge` joins those.")
        rows = list(read_rows(str(file)))
        table = file if len(rows) != 1 or file.suffix.lower() in (".csv", ".tsv", ".parquet") else None
        if not rows and file.suffix.lower() != ".json":
            self._run({}, table)
        for count, row in enumerate(rows, 1):
            entry = entry_of(row, str(count) if table else file.stem)
            record = record_of(row, entry, setup_of(self._context.settings(row.fields)))
            run = self._run(row.fields, table)
            run.tests.append(FoundTest(str(file), entry.id, record, entry.extra.get("reason")))
            if simulator := self._context.simulator(row):
                run.simulators.add(simulator)
            self._named.add(simulation_named_by(entry))

    def _run(self, fields: dict[str, object], table: Path | None) -> FoundRun:
        context = self._context
        tool, settings = context.tool(fields, table), context.settings(fields)
        group = [str(fields.get(name)) for name in ("group", "setup", "repetition")]
        key = () if context.own else (table, tool, settings, *group)
        if key not in self._runs:
            place_name = context.tool({}, table)[0]
            self._runs[key] = FoundRun(
                table or context.folder, tool, settings, context.own, place_name=place_name
            )
        return self._runs[key]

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
