"""The data sets of a Java campaign: one for each stage's status and figures, and those that hold files."""

import hashlib
from collections import defaultdict
from functools import cached_property
from typing import Any, ClassVar

import pyarrow as pa

from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.folder import BaseFolder
from farm.engine.results.schema import RUN_KEY, to_parquet
from farm.engine.results.stages import STAGES, Rows
from farm.java.assessment import stages as assessment
from farm.java.campaign import JavaCampaign
from farm.java.jvm.toolkit import RULES
from farm.java.score import score

STAGE_NAMES = ("generation", *assessment.STAGES)

Run = dict[str, Any]
"""A run's key, class and budget, each stage's status under the stage's name, and all figures."""

_TEXT, _COUNT, _REAL = pa.string(), pa.int64(), pa.float64()
_CELL = [*RUN_KEY, ("subject", _TEXT), ("class", _TEXT), ("budget_s", _REAL)]
_FILES = pa.schema([*_CELL, ("path", _TEXT), ("content", pa.binary())])
_MISSING = ("missing", pa.list_(_TEXT))


def _typed(kind: pa.DataType, names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, kind) for name in names.split()]


def _stage(*columns: tuple[str, pa.DataType]) -> pa.Schema:
    return pa.schema([*_CELL, ("status", _TEXT), *columns])


_TIMES = _typed(_REAL, "preparation_s generation_s")
_COMPILED = _typed(_COUNT, "tests test_classes uncompilable")
_COVERED = _typed(_COUNT, "lines lines_covered branches branches_covered")
_KILLED = _typed(_COUNT, "mutants mutants_covered mutants_killed mutants_ignored")
_FAILURE = pa.struct([*_typed(_TEXT, "test cause message"), ("fatal", pa.bool_())])
_SCORES = pa.schema(
    [
        *(*_CELL, *_typed(_TEXT, " ".join(STAGE_NAMES)), *_TIMES, *_COMPILED, ("broken", _COUNT)),
        *(*_COVERED, *_KILLED, _MISSING, ("score", _REAL), ("simulator", _TEXT)),
    ]
)


class JavaFolder(BaseFolder[JavaCampaign]):
    """Holds the tests and the tools' jars as well as the figures, so that it can be assessed again."""

    campaign_model = JavaCampaign
    data_sets: ClassVar = {
        "sources": _FILES,
        "libraries": _FILES,
        "generation": _stage(*_TIMES, *_typed(_TEXT, "detail log"), ("classpath", pa.list_(_TEXT))),
        "bytecode": _FILES,
        "compilation": _stage(
            *_COMPILED, ("errors", pa.list_(pa.struct(_typed(_TEXT, "path message")))), _MISSING
        ),
        "stability": _stage(*_typed(_COUNT, "tests broken"), ("failures", pa.list_(_FAILURE)), _MISSING),
        "coverage": _stage(
            *_COVERED, *_typed(pa.list_(_COUNT), "covered_lines missed_lines partly_covered_lines")
        ),
        "mutants": pa.schema(
            [
                *_CELL,
                *_typed(_COUNT, "number line"),
                *_typed(_TEXT, "method mutator description status killed_by cause"),
            ]
        ),
        "mutation": _stage(*_KILLED),
        "stages": STAGES,
    }
    unit = "stage"
    later_columns: ClassVar = {
        **BaseFolder.later_columns,
        **dict.fromkeys(("tests", "missed_lines", "partly_covered_lines")),
    }

    def outdated(self) -> str | None:
        if "imported" in self.manifest or self.simulator.endswith(RULES):
            return None
        return (
            "These tests were scored under earlier rules, which count tests and mutants differently. "
            "`farm rescore DIR --out NEW` brings them up to date."
        )

    @cached_property
    def scored(self) -> list[Run]:
        """The runs that are done, each with its `score`, in the campaign's order."""
        rows: dict[RunKey, dict[str, list[Run]]] = defaultdict(dict)
        for stage in STAGE_NAMES:
            for row in self.table(stage).to_pylist():
                rows[key_of(row)][stage] = [row]
        endings = self.endings()
        done = (key for key in self.runs() if key in endings and endings[key].status == "done")
        return [run | {"score": score(run)} for run in (assessment.figures_of(rows[key]) for key in done)]

    def crashed(self) -> list[Run]:
        """The runs that ended without a score, with 0 for all figures, if their tool and cell have any."""
        nothing = {name: 0 for name, _ in (*_COVERED, *_KILLED)} | {"score": 0.0}
        cells = {
            run["setup"]: {name: run[name] for name in ("subject", "class", "budget_s")}
            for run in self.scored
        }
        tools = {run["tool"] for run in self.scored}
        return [
            key._asdict() | cells[key.setup] | nothing
            for key, ending in self.endings().items()
            if ending.status != "done" and key.setup in cells and key.tool in tools
        ]

    def suite(self, key: RunKey) -> dict[str, bytes]:
        """The files that the tool wrote in a run."""
        rows = self.read_file(layout.stage_file("sources", key, 1)).to_pylist()
        return assessment.files_in({"sources": rows}, "sources")

    def source_lines(self, subject: str, class_name: str) -> list[str]:
        """The source of a class under test, if the campaign had it."""
        name = f"{layout.INPUTS}/{source_file(subject, class_name)}"
        source = self.store.read(name) if self.store.exists(name) else b""
        return [line.decode(errors="replace") for line in source.splitlines()]

    def write_summaries(self) -> None:
        """Write `scores.parquet`, with a row for each run that is done."""
        rows = [run | {"simulator": self.simulator} for run in self.scored]
        self.store.write("scores.parquet", to_parquet(pa.Table.from_pylist(rows, _SCORES)))


def key_of(row: Run) -> RunKey:
    """The run that a row belongs to."""
    return RunKey(row["tool"], row["setup"], row["repetition"])


def labelled(rows: Rows, campaign: JavaCampaign, key: RunKey) -> Rows:
    """A stage's rows with their subject, class and budget."""
    cell = campaign.cell(key.setup)
    columns = {
        "subject": cell.subject,
        "class": cell.class_name,
        "budget_s": campaign.setups[cell.setup].budget,
    }
    return {name: [row | columns for row in own] for name, own in rows.items()}


def jars_folder(tool: str) -> str:
    """Where a runtool's jars are kept, below `inputs/`."""
    return f"tools/{_folder_name(tool)}"


def source_file(subject: str, class_name: str) -> str:
    """Where the source of a class under test is kept, below `inputs/`."""
    return f"classes/{_folder_name(subject)}/{class_name}.java"


def _folder_name(name: str) -> str:
    return f"{layout.safe_name(name)}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
