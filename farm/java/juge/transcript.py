"""JUGE's `transcript.csv`, which has a line for each run."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.java.campaign import parse_class_name
from farm.java.results.folder import Run
from farm.java.score import kill_ratio, ratio

COLUMNS = (
    "tool,benchmark,class,run,preparationTime,generationTime,executionTime,testcaseNumber,uncompilableNumber,"
    "brokenTests,failTests,linesTotal,linesCovered,linesCoverageRatio,conditionsTotal,conditionsCovered,"
    "conditionsCoverageRatio,mutantsTotal,mutantsCovered,mutantsCoverageRatio,mutantsKilled,mutantsKillRatio,"
    "mutantsAlive,timeBudget,totalTestClasses"
)
COUNTS = {
    "tests": "testcaseNumber",
    "test_classes": "totalTestClasses",
    "uncompilable": "uncompilableNumber",
    "broken": "brokenTests",
    "lines": "linesTotal",
    "lines_covered": "linesCovered",
    "branches": "conditionsTotal",
    "branches_covered": "conditionsCovered",
    "mutants": "mutantsTotal",
    "mutants_covered": "mutantsCovered",
    "mutants_killed": "mutantsKilled",
}
_REQUIRED = ("tool", "benchmark", "class", "run", "timeBudget", "generationTime", *COUNTS.values())
_PARTS = {"lines_covered": "lines", "branches_covered": "branches", "mutants_killed": "mutants"}
_MAX_BYTES = 100 * 2**20
_MAX_NUMBER = 10**12


def is_header(line: str) -> bool:
    """Whether a line names a transcript's columns."""
    return "benchmark" in line.lower() and "linestotal" in line.lower()


def read_transcript(path: Path) -> Iterator[tuple[int, Run]]:
    """Each run with its line's number. A figure that JUGE lacks is None."""
    lines = read_text(path, _MAX_BYTES).splitlines(keepends=True)
    first = next((number for number, line in enumerate(lines) if is_header(line)), None)
    if first is None:
        if "".join(lines).strip():
            raise InputError(
                f"{path}: No line names a transcript's columns (tool, benchmark, class, run, …)."
            )
        return
    reader = csv.reader(lines[first:], delimiter=max(",;\t", key=lines[first].count), skipinitialspace=True)
    header: list[str] = []
    try:
        for cells in ([cell.strip() for cell in row] for row in reader):
            if is_header(",".join(cells)):
                header = [cell.lower().lstrip("\ufeff") for cell in cells]
                if lacking := [name for name in _REQUIRED if name.lower() not in header]:
                    raise InputError(f"The column {lacking[0]} is missing.")
            elif any(cells):
                if any(cells[len(header) :]) or any(header[len(cells) :]):
                    raise InputError(f"It has {len(cells)} values for {len(header)} columns.")
                yield first + reader.line_num, _run_of(dict(zip(header, cells, strict=False)))
    except (InputError, csv.Error) as error:
        raise InputError(f"{path}, line {first + reader.line_num}: {error}") from None


def transcript_of(runs: Iterable[Run]) -> str:
    """Runs that have a `benchmark`, as JUGE would write them."""
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS.split(","), restval="?", lineterminator="\n")
    writer.writeheader()
    for run in runs:
        times = {"preparationTime": run.get("preparation_s"), "generationTime": run.get("generation_s")}
        line = {name: run[name] for name in ("tool", "benchmark", "class")}
        line |= {"run": run["repetition"], "timeBudget": round(run["budget_s"])}
        line |= {column: round(1000 * seconds) for column, seconds in times.items() if seconds is not None}
        if "score" in run:
            line |= {column: run[name] for name, column in COUNTS.items()} | {
                "failTests": 0,
                "linesCoverageRatio": 100 * ratio(run["lines_covered"], run["lines"]),
                "conditionsCoverageRatio": 100 * ratio(run["branches_covered"], run["branches"]),
                "mutantsCoverageRatio": 100 * ratio(run["mutants_covered"], run["mutants"]),
                "mutantsKillRatio": 100 * kill_ratio(run),
                "mutantsAlive": run["mutants"] - run["mutants_killed"] - run["mutants_ignored"],
            }
        writer.writerow(line)
    return text.getvalue()


def _run_of(cells: dict[str, str]) -> Run:
    for name in ("tool", "benchmark", "class", "run", "timeBudget"):
        if cells[name.lower()] in ("", "?"):
            raise InputError(f"{name} has no value.")
    run: Run = {name: _whole(cells, column) for name, column in COUNTS.items()}
    for part, whole in _PARTS.items():
        if (run[part] or 0) > (math.inf if run[whole] is None else run[whole]):
            raise InputError(f"{COUNTS[part]} is above {COUNTS[whole]}.")
    # Mutants that JUGE ignored show only in its ratio.
    percent, killed, mutants = _number(cells, "mutantsKillRatio"), run["mutants_killed"], run["mutants"]
    judged = round(100 * killed / percent) if percent and killed else mutants
    run["mutants_ignored"] = max(0, mutants - max(judged, killed)) if mutants and killed else 0
    for name, column in (("preparation_s", "preparationTime"), ("generation_s", "generationTime")):
        run[name] = None if (millis := _number(cells, column)) is None else millis / 1000
    if not (budget_s := _whole(cells, "timeBudget")):
        raise InputError("timeBudget must be 1 or more.")
    names = {"tool": cells["tool"], "subject": cells["benchmark"], "class": parse_class_name(cells["class"])}
    return run | names | {"repetition": _whole(cells, "run"), "budget_s": budget_s}


def _number(cells: dict[str, str], column: str) -> float | None:
    if (text := cells.get(column.lower(), "")).lower() in ("", "?", "na", "nan"):
        return None
    text = re.sub(r"(?<=\d)\s(?=\d{3})", "", text)
    if not column.endswith("Ratio") and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        raise InputError(f"{column} is {text}, which may be thousands or decimals; write plain digits.")
    if not re.fullmatch(r"\d+([.,]\d*)?([eE][-+]?\d+)?", text) or float(text.replace(",", ".")) > _MAX_NUMBER:
        raise InputError(f"{column} is {text[:40]!r}, which is no count or time.")
    return float(text.replace(",", "."))


def _whole(cells: dict[str, str], column: str) -> int | None:
    if (number := _number(cells, column)) is not None and not number.is_integer():
        raise InputError(f"{column} is {number:g}, which is no whole number.")
    return None if number is None else int(number)
