"""An evaluation's results folder: the calls as they were stored, and the files that sum them up."""

import json
from dataclasses import asdict, fields
from functools import cached_property
from importlib.metadata import version
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from farm.engine.results.folder import BaseFolder
from farm.engine.results.layout import INPUTS
from farm.engine.results.schema import RUN_KEY, to_parquet
from farm.engine.results.stages import STAGES
from farm.regression.case import Case
from farm.regression.evaluation.campaign import RegressionCampaign
from farm.regression.evaluation.metrics import ORDER_METRICS, SELECTION_METRICS
from farm.regression.evaluation.standings import MEASURES, Standings
from farm.regression.evaluation.trial import Call, Evaluation

LABELS_FILE = "labels.parquet"

_METRICS = (*ORDER_METRICS, *SELECTION_METRICS)
_LABELS = pa.schema(
    [("id", pa.string()), ("failed", pa.bool_()), ("duration_s", pa.float64()), ("group", pa.string())]
)
_CALLS = pa.schema(
    [
        ("tool", pa.string()),
        ("repetition", pa.int32()),
        *((name, pa.string()) for name in ("track", "status", "error", "simulator")),
        *((name, pa.float64()) for name in ("initialize_s", "call_s", *_METRICS)),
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


class EvaluationFolder(BaseFolder[RegressionCampaign]):
    """Holds all that the report needs, so it can be merged and read without the source."""

    campaign_model = RegressionCampaign
    data_sets: ClassVar = {"calls": pa.schema([*RUN_KEY, *list(_CALLS)[2:]]), "stages": STAGES}
    unit = "stage"

    @cached_property
    def evaluation(self) -> Evaluation:
        """The tools and splits. Its tests have their labels, and no roads."""
        labels = pq.read_table(pa.BufferReader(self.store.read(f"{INPUTS}/{LABELS_FILE}"))).to_pylist()
        cases = [Case(points=np.empty((0, 2)), **label) for label in labels]
        return self.campaign.evaluation(cases, self.simulator)

    @cached_property
    def calls(self) -> list[Call]:
        """The calls of the runs that are done, by tool and then repetition."""
        done = {(key.tool, key.repetition) for key, end in self.endings().items() if end.status == "done"}
        calls = [_call_of(row) for row in self.table("calls").to_pylist()]
        tools = list(self.campaign.tools)
        return sorted(
            (call for call in calls if (call.tool, call.repetition) in done),
            key=lambda call: (tools.index(call.tool), call.repetition),
        )

    def means(self) -> list[dict[str, object]]:
        """A line of means for each tool, for its orders and for its selections."""
        return [line for track in MEASURES for line in Standings(self.calls, track).summary()]

    def write_summaries(self) -> None:
        """Write `calls.parquet`, `splits.parquet` and `evaluation.json`."""
        evaluation = self.evaluation
        calls = [row_of(call, self.simulator) for call in self.calls]
        labels = pa.Table.from_pylist([case._asdict() for case in evaluation.cases], _LABELS)
        parts = [
            labels.take(indices)
            .append_column("repetition", pa.repeat(split.repetition, len(indices)))
            .append_column("part", pa.repeat(part, len(indices)))
            for split in evaluation.splits
            for part, indices in (("train", split.train), ("suite", split.suite))
        ]
        settings = {
            "version": version("sdc-farm"),
            "source": evaluation.source,
            "simulator": evaluation.simulator,
            "tools": dict(evaluation.entrants),
            "split": asdict(evaluation.plan),
            "repetitions": len(evaluation.splits),
            "timeout_s": evaluation.timeout_s,
        }
        self.store.write("calls.parquet", to_parquet(pa.Table.from_pylist(calls, _CALLS)))
        self.store.write(
            "splits.parquet", to_parquet(pa.concat_tables(parts).select(_SPLITS.names).cast(_SPLITS))
        )
        self.store.write("evaluation.json", json.dumps(settings, indent=2).encode() + b"\n")


def labels_file(cases: list[Case]) -> bytes:
    """The source's tests without their roads, as the folder keeps them."""
    return to_parquet(pa.Table.from_pylist([case._asdict() for case in cases], _LABELS)).to_pybytes()


def row_of(call: Call, simulator: str) -> dict[str, Any]:
    """A call as a row of `calls`."""
    return vars(call) | call.metrics | {"simulator": simulator}


def _call_of(row: dict[str, Any]) -> Call:
    own = ORDER_METRICS if row["track"] == "prioritize" else SELECTION_METRICS
    metrics = {name: row[name] for name in own} if row["status"] == "ok" else {}
    return Call(**{field.name: row[field.name] for field in fields(Call)[:-1]}, metrics=metrics)
