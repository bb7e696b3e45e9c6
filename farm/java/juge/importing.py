"""JUGE's transcripts and result folders as a results folder of the farm."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError
from farm.engine.campaign.checking import checked
from farm.engine.campaign.runs import RunKey
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.stages import Rows, StageRecord
from farm.engine.results.store import Store
from farm.engine.results.writer import require_empty
from farm.engine.track import find_track
from farm.java.assessment.causes import missing_from_classpath
from farm.java.assessment.stages import rows_of
from farm.java.campaign import STORED, Cell, JavaCampaign
from farm.java.juge.transcript import COUNTS, is_header, read_transcript
from farm.java.results.folder import Run, labelled
from farm.java.suite import read_suite

_log = logging.getLogger(__name__)
_LABEL = "JUGE (imported)"
_TRANSCRIPT = "transcript.csv"
_SNIFFED_BYTES = 8192
_MAX_LOG_BYTES = 2**21
_JAVAC_ERROR = re.compile(r"(?m)^(\S+\.java)(:\d+: error: .*(?:\n(?!\S*\.java:\d|\d+ errors?).+){0,4})")


class _Record(NamedTuple):
    """A run's line. `folder` is JUGE's folder for that run, if the line came from one."""

    run: Run
    place: str
    folder: Path | None

    @property
    def is_assessed(self) -> bool:
        return all(self.run[name] is not None for name in COUNTS)


def is_from_juge(paths: Sequence[str]) -> bool:
    """Whether any of the paths is or holds a transcript."""
    return any(_transcripts(Path(path), first_only=True) for path in paths)


def import_juge(paths: Sequence[str], out: str, tool: str | None = None, label: str | None = None) -> int:
    """Write the results folder, and return how many runs it has. A bad transcript leaves nothing."""
    require_empty(Store(out))
    records = _gather(paths, tool)
    campaign = _campaign_of([record.run for record in records.values()])
    manifest = new_manifest(campaign, sorted(records), simulator=label or _LABEL)
    manifest["imported"] = [Path(path).name for path in paths]
    with find_track(campaign.track).writer(out, manifest) as writer:
        for key, record in records.items():
            for stage, rows in _stages(record).items():
                writer.run(key).add(StageRecord(stage, labelled(rows, campaign, key), 0.0, ""))
            unassessed = RunRecord("crashed", "JUGE's transcript lacks its figures.")
            writer.end_run(key, RunRecord("done") if record.is_assessed else unassessed)
    return len(records)


def _transcripts(path: Path, first_only: bool = False) -> list[Path]:
    found = []
    for file in path.rglob("*.[cC][sS][vV]") if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as stream:
                start = stream.read(_SNIFFED_BYTES).replace(b"\0", b"").decode("latin-1")
            if file.name.lower() == _TRANSCRIPT or is_header(start):
                found.append(file)
                if first_only:
                    break
    return sorted(found)


def _gather(paths: Sequence[str], tool: str | None) -> dict[RunKey, _Record]:
    """JUGE writes a run's line after generating and again after assessing, and people join transcripts."""
    records: dict[RunKey, _Record] = {}
    empty: dict[Path, bool] = {}
    for path in paths:
        if not (files := _transcripts(Path(path))):
            cause = "There is no JUGE transcript here" if Path(path).exists() else "No such file or folder"
            raise InputError(f"{path}: {cause}.")
        for file in files:
            folder = file.parents[1] if file.parent.name == "metrics" else file.parent
            lines = list(read_transcript(file))
            empty[folder] = empty.get(folder, True) and not lines
            for line, run in lines:
                run["tool"] = tool or run["tool"]
                cell = Cell(f"{run['budget_s']}s", run["subject"], run["class"])
                key = RunKey(run["tool"], cell.name, run["repetition"])
                new = _Record(run, f"{file}, line {line}", folder if (folder / "temp").is_dir() else None)
                old = records.setdefault(key, new)
                if old.is_assessed and new.is_assessed and any(old.run[name] != run[name] for name in COUNTS):
                    raise InputError(
                        f"{new.place}: Run {key} has other figures in {old.place}. Give one of them."
                    )
                records[key] = (old if old.is_assessed else new)._replace(folder=old.folder or new.folder)
    if not records:
        raise InputError(f"{', '.join(paths)}: The transcripts have no runs.")
    for folder in filter(empty.get, empty):
        _log.warning("%s: Its transcript has no run, so it is left out.", folder)
    return records


def _campaign_of(runs: list[Run]) -> JavaCampaign:
    classes: dict[str, dict[str, None]] = {}
    for run in runs:
        classes.setdefault(run["subject"], {})[run["class"]] = None
    repetitions = max(1, *(run["repetition"] for run in runs))
    values = {
        "name": "imported",
        "tools": dict.fromkeys(sorted(run["tool"] for run in runs), STORED),
        "subjects": {name: {"classes": list(own)} for name, own in classes.items()},
        "setups": {
            f"{budget}s": {"budget": budget, "repetitions": repetitions}
            for budget in sorted({run["budget_s"] for run in runs})
        },
    }
    return checked(JavaCampaign, values, "The transcripts")


def _stages(record: _Record) -> dict[str, Rows]:
    """Each data set takes the figures that it has columns for."""
    run = record.run | {"status": "ok"}
    tests = record.folder / "temp" / "testcases" if record.folder else None
    suite = read_suite(tests) if tests and tests.is_dir() else {}
    stages: dict[str, Rows] = {"generation": {"generation": [run], "sources": rows_of(suite)}}
    if not record.is_assessed:
        return stages
    errors = _compiler_errors(record.folder) if record.folder and run["uncompilable"] else {}
    compilation = run | {
        "status": "uncompilable" if run["uncompilable"] else "ok" if run["test_classes"] else "no_tests",
        "errors": [{"path": path, "message": said[:2000]} for path, said in errors.items()],
        "missing": missing_from_classpath(errors.values()),
    }
    stability = run | {"status": "broken" if run["broken"] else "ok"}
    rows = {"compilation": compilation, "stability": stability, "coverage": run, "mutation": run}
    return stages | {stage: {stage: [row]} for stage, row in rows.items()}


def _compiler_errors(folder: Path) -> dict[str, str]:
    errors: dict[str, str] = {}
    for log in (folder / "metrics" / "log_detailed.txt", folder / "log_detailed.txt"):
        if log.is_file() and not errors:
            with log.open(errors="replace") as stream:
                text = stream.read(_MAX_LOG_BYTES)
            for found in _JAVAC_ERROR.finditer(text):
                path = found[1].rpartition("temp/testcases/")[2]
                errors[path] = f"{errors.get(path, '')}{path}{found[2]}\n"
    return errors
