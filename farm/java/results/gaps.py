"""What each tool's tests leave untested in each class: missed lines and surviving mutants."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import jinja2
import pyarrow as pa
import pyarrow.compute as pc

from farm.engine.report.cases import Case, Widget
from farm.engine.report.page import Item
from farm.engine.report.table import Column, Table, Value
from farm.java.assessment.mutation import ALIVE
from farm.java.results.folder import JavaFolder, Run, key_of

_TEMPLATES = Path(__file__).with_name("templates")
_CONTEXT_LINES = 3


class Survivor(NamedTuple):
    """A mutant that was `uncovered`, or that ran and `survived`."""

    line: int
    number: int
    method: str
    description: str
    status: str


@dataclass
class Gaps:
    """One tool on one class under one setup. Lines and mutants count the runs that left them."""

    runs: list[Run] = field(default_factory=list)
    missed: Counter[int] = field(default_factory=Counter)
    partly: Counter[int] = field(default_factory=Counter)
    survivors: Counter[Survivor] = field(default_factory=Counter)
    case: Case | None = None


def gaps_of(folder: JavaFolder) -> dict[tuple[str, str], Gaps]:
    """By tool and cell. JUGE's transcripts have neither lines nor mutants."""
    if "imported" in folder.manifest:
        return {}
    found: dict[tuple[str, str], Gaps] = defaultdict(Gaps)
    for run in folder.scored:
        gaps = found[run["tool"], run["setup"]]
        gaps.runs.append(run)
        gaps.missed.update(run["missed_lines"] or ())
        gaps.partly.update(run["partly_covered_lines"] or ())
    scored, mutants = set(map(key_of, folder.scored)), folder.table("mutants")
    for row in mutants.filter(pc.is_in(mutants["status"], pa.array(ALIVE))).to_pylist():
        if key_of(row) in scored:
            found[row["tool"], row["setup"]].survivors[Survivor(*map(row.get, Survivor._fields))] += 1
    for (tool, _), gaps in found.items():
        title = f"{tool} on {gaps.runs[0]['class']}, {gaps.runs[0]['budget_s']:g} s"
        gaps.case = Case(title, "Show", partial(_in_source, folder, gaps))
    return found


def gap_tables(all_gaps: Sequence[Gaps]) -> list[Item]:
    """A row for each class that a tool misses lines of, and for each surviving mutant."""
    head = [Column("Class", "text"), Column("Tool", "tool")]
    tail = [Column("Budget (s)", digits=0), Column("Package", "text")]

    def row(gaps: Gaps, *values: Value) -> list[Value]:
        package, _, name = gaps.runs[0]["class"].rpartition(".")
        return [name, gaps.runs[0]["tool"], *values, gaps.runs[0]["budget_s"], package]

    missing = [gaps for gaps in all_gaps if gaps.missed]
    lines = Table(
        "missed-lines",
        "Missed lines",
        [*head, Column("Missed", hint="In any run"), Column("Lines", "text"), *tail],
        [row(gaps, len(gaps.missed), _ranges(sorted(gaps.missed))) for gaps in missing],
        "The lines that at least one run missed.",
        searchable=True,
        cases=[gaps.case for gaps in missing],
    )
    alive = [(gaps, one, runs) for gaps in all_gaps for one, runs in sorted(gaps.survivors.items())]
    columns = [Column("Line"), *(Column(title, "text") for title in ("Change", "Method", "Status", "Runs"))]
    mutants = Table(
        "surviving-mutants",
        "Surviving mutants",
        [*head, *columns, *tail],
        [
            row(gaps, one.line, one.description, one.method, one.status, f"{runs} of {len(gaps.runs)}")
            for gaps, one, runs in alive
        ],
        "An uncovered mutant was never executed. One that survived was, and no test noticed.",
        searchable=True,
        cases=[gaps.case for gaps, *_ in alive],
        anchors=[one.line for _, one, _ in alive],
    )
    return [table for table in (lines, mutants) if table.rows]


def _ranges(numbers: Sequence[int]) -> str:
    """Such as `3-5 9`."""
    known = set(numbers)
    firsts, lasts = ([n for n in numbers if n + step not in known] for step in (-1, 1))
    return " ".join(f"{a}" if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))


def _in_source(folder: JavaFolder, gaps: Gaps) -> Widget:
    """The lines that have a gap, and where there is a source, the few around them."""
    source = dict(enumerate(folder.source_lines(gaps.runs[0]["subject"], gaps.runs[0]["class"]), 1))
    survivors = defaultdict(list)
    for one, runs in sorted(gaps.survivors.items()):
        survivors[one.line].append((one, runs))
    marked = {*gaps.missed, *gaps.partly, *survivors}
    around = {line + step for line in marked for step in range(-_CONTEXT_LINES, _CONTEXT_LINES + 1)}
    lines = [(number, source.get(number, "")) for number in sorted(marked | (around & source.keys()))]
    html = _template().render(
        gaps=gaps, runs=len(gaps.runs), lines=lines, survivors=survivors, has_source=bool(source)
    )
    return Widget("", html, "", (_TEMPLATES / "gaps.css").read_text("utf-8"))


@cache
def _template() -> jinja2.Template:
    loader = jinja2.FileSystemLoader(_TEMPLATES)
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template("gaps.html")
