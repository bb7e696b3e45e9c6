"""A results folder in another tool's format, with a sub-folder for each run."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.formats.experiments.side_files import ExportedRun
from farm.driving.oracle.records import TestRecord
from farm.driving.results.folder import ResultsFolder
from farm.engine.campaign.runs import RunKey
from farm.engine.results.damage import MISSING, describe
from farm.engine.results.layout import run_name
from farm.engine.results.runs import RunRecord

RunWriter = Callable[[Path, ExportedRun, Iterable[TestRecord]], int]


def export_runs(location: str, out: Path, write_run: RunWriter) -> int:
    """Write every run below `out`, which is new or empty, and count the tests. A failure leaves nothing."""
    results = ResultsFolder.open(location)
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out}: This already exists and is not an empty folder. Choose another --out.")
    draft, count = out / f".farm-draft-{os.getpid()}", 0
    try:
        draft.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{out}: The export can't go here ({error.strerror}).") from None
    try:
        for run in _runs(results):
            (folder := draft / run_name(run.key)).mkdir()
            count += write_run(folder, run, results.records(run.key))
        for folder in list(draft.iterdir()):
            folder.rename(out / folder.name)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return count


def _runs(results: ResultsFolder) -> Iterator[ExportedRun]:
    campaign = results.campaign
    if lost := [one for one in results.damage() if one.step or one.cause != MISSING]:
        raise InputError(f"{describe(results.store, lost)[0]} Export it after that.")
    rows = {RunKey(*(row[name] for name in RunKey._fields)): row for row in results.table("runs").to_pylist()}
    for position, key in enumerate(results.runs()):
        row, ending = rows.get(key), None
        if row:
            times = {name: row[name] and row[name].timestamp() for name in ("started_at", "ended_at")}
            ending = RunRecord(**{name: row[name] for name in RunRecord._fields} | times)
        alone = {
            "tools": {key.tool: campaign.tools[key.tool]},
            "setups": {key.setup: campaign.setups[key.setup]},
        }
        simulator = row["simulator"] if row else results.simulator
        yield ExportedRun.model_construct(
            key=key,
            position=position,
            simulator=simulator,
            campaign=campaign.model_copy(update=alone),
            ending=ending,
        )
