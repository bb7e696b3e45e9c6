"""An evaluation's folder: `calls.parquet`, `splits.parquet`, `evaluation.json` and `report.html`."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from farm.core.errors import InputError
from farm.engine.report.page import to_html
from farm.regression.evaluation.metrics import ORDER_METRICS, SELECTION_METRICS
from farm.regression.evaluation.report import build_page
from farm.regression.evaluation.trial import Call, Evaluation

_CALLS = pa.schema(
    [
        ("tool", pa.string()),
        ("repetition", pa.int32()),
        *((name, pa.string()) for name in ("track", "status", "error", "simulator")),
        *((name, pa.float64()) for name in ("initialize_s", "call_s", *ORDER_METRICS, *SELECTION_METRICS)),
        ("ids", pa.list_(pa.string())),
    ]
)
_SPLITS = pa.schema(
    [
        ("repetition", pa.int32()),
        ("part", pa.string()),
        ("id", pa.string()),
        ("failed", pa.bool_()),
        ("duration_s", pa.float64()),
    ]
)


def prepare_folder(folder: Path) -> None:
    """Make the folder before the work starts, so that a bad place costs none of it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: no folder can be made here ({error.strerror}).") from None
    if any(folder.iterdir()):
        raise InputError(f"{folder}: the folder is not empty. Name a new one with --out.")


def write_results(folder: Path, evaluation: Evaluation, calls: Sequence[Call]) -> None:
    """Fill a prepared folder."""
    rows = [vars(call) | call.metrics | {"simulator": evaluation.simulator} for call in calls]
    pq.write_table(pa.Table.from_pylist(rows, _CALLS), folder / "calls.parquet")
    with pq.ParquetWriter(folder / "splits.parquet", _SPLITS) as writer:
        for split in evaluation.splits:
            members = [
                evaluation.cases[index]._asdict() | {"repetition": split.repetition, "part": part}
                for part, indices in (("train", split.train), ("suite", split.suite))
                for index in indices
            ]
            writer.write_table(pa.Table.from_pylist(members, _SPLITS))
    settings = {
        "version": version("sdc-farm"),
        "source": evaluation.source,
        "simulator": evaluation.simulator,
        "tools": dict(evaluation.entrants),
        "split": asdict(evaluation.plan),
        "repetitions": len(evaluation.splits),
        "timeout_s": evaluation.timeout_s,
    }
    (folder / "evaluation.json").write_text(json.dumps(settings, indent=2) + "\n", encoding="utf-8")
    (folder / "report.html").write_bytes(to_html(build_page(evaluation, calls)))
