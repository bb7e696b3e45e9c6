"""A results folder, read into one object per planned run."""

import json
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from farm.core.errors import InputError, suggest
from farm.core.wording import printable
from farm.driving.analysis.measures.collisions import distinct_avoidable
from farm.driving.generators import recorded
from farm.driving.oracle.records import Obe
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.tables import packed_traces
from farm.driving.scenario.packing import unpack_test
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import Damage, DamagedFile
from farm.engine.results.runs import NOT_INSTALLED

UNFINISHED = "unfinished"
"""The status of a planned run without a row in `runs`: under way, interrupted or not yet started."""


@dataclass(eq=False)
class StoredRun:
    """One run's rows of `tests` and `obes`, in the order submitted, and its row of `runs` if it has ended."""

    folder: ResultsFolder
    key: RunKey
    test_rows: pa.Table
    obe_rows: pa.Table
    ending: Mapping[str, Any]
    damage: Sequence[Damage] = ()

    @property
    def status(self) -> str:
        """How the run ended, or `UNFINISHED`, or `damaged` if it has lost rows."""
        if any(one.step for one in self.damage):
            return "damaged"
        return self.ending.get("status") or UNFINISHED

    @property
    def is_over(self) -> bool:
        """Whether it has had its chance: its budget or its tool ended it, also by a crash or a timeout."""
        is_retried = NOT_INSTALLED in (self.ending.get("error") or "")
        return self.status in ("done", "crashed", "timeout") and not is_retried

    @property
    def setup(self) -> Setup:
        """What the run was held under."""
        return self.folder.campaign.setups[self.key.setup].conditions

    @property
    def simulator(self) -> str:
        """What drove the run. An imported folder may hold runs of several simulators."""
        named = " + ".join(sorted(filter(None, set(self.column("simulator")))))
        return named or self.folder.simulator_of(self.key)

    def column(self, name: str) -> NDArray[Any]:
        """A column of `tests`. A missing number is NaN."""
        return self.test_rows[name].to_numpy()

    def scenario(self, row: int) -> Scenario | None:
        """None for a bare road, and for parameters that made no scenario."""
        text = self.test_rows["scenario"][row].as_py()
        with suppress(InputError):
            return test if text and isinstance(test := unpack_test(text.encode()), Scenario) else None
        return None

    def count(self, outcome: str) -> int:
        """How many tests had an outcome."""
        return int((self.column("outcome") == outcome).sum())

    @cached_property
    def obes(self) -> list[Obe]:
        """Some imported OBEs are known only to have happened: they have no side and an empty segment."""
        columns = {name: self.obe_rows[name].to_numpy().tolist() for name in Obe._fields if name != "segment"}
        columns["segment"] = [segment.tobytes() for segment in polylines(self.obe_rows["segment"])]
        return [Obe(*values) for values in zip(*(columns[name] for name in Obe._fields), strict=True)]

    @cached_property
    def obe_positions(self) -> NDArray[np.intp]:
        """Each OBE's row in `test_rows`."""
        return self.column("index").searchsorted(self.obe_rows["index"].to_numpy())

    @cached_property
    def obe_roads(self) -> list[Points]:
        """Each OBE's road points."""
        return polylines(self.test_rows["road_points"].take(self.obe_positions))

    @cached_property
    def is_original(self) -> NDArray[np.bool_]:
        """For each OBE, whether it is the run's first of its failure."""
        if len(self.obes) < 2:
            return np.ones(len(self.obes), dtype=bool)
        from farm.driving.analysis.measures.distinct import (
            originals,  # Numba loads only where there is work for it.
        )

        return np.array(originals(self.obes, self.obe_roads)) == np.arange(len(self.obes))

    def trace(self, index: int) -> Trace | None:
        """A test's trace, if it is stored and can be read. Its neighbours in the file then come quickly."""
        packed = _packed_traces(self, layout.range_file("traces", self.key, index)).get(index)
        return None if packed is None else unpack(packed)

    @cached_property
    def traced(self) -> set[int]:
        """The indices of the tests whose trace is stored and can be read."""
        found: set[int] = set()
        for file in {layout.range_file("traces", self.key, index) for index in self.column("index").tolist()}:
            with suppress(DamagedFile):
                found.update(self.folder.read_file(file, ["index"])["index"].to_pylist())
        return found

    @cached_property
    def distinct_obes(self) -> list[Obe]:
        """Those that repeat no earlier one. Only they fill the feature map."""
        return list(compress(self.obes, self.is_original))

    @cached_property
    def recorded(self) -> dict[int, dict[str, Any]]:
        """What the generator attached to each test, by its index."""
        store, kept = self.folder.store, recorded.Recorded()
        for name in store.names(f"{layout.own_folder(self.key)}/{recorded.FOLDER}"):
            # A tool can write there too, so the limits are checked again.
            with suppress(ValueError, AttributeError, RecursionError):
                for index, values in json.loads(store.read(name)).items():
                    kept.add(
                        int(index),
                        {
                            printable(key): printable(one) if isinstance(one, str) else one
                            for key, one in values.items()
                        },
                    )
        return kept.rows

    @property
    def has_traffic(self) -> bool:
        """Whether somebody else was on the road in any test."""
        return self.test_rows["min_gap_m"].null_count < len(self.test_rows)

    @cached_property
    def avoidable_positions(self) -> NDArray[np.intp]:
        """The rows of the collisions that the careful driver avoids."""
        return np.flatnonzero(self.column("avoidable").astype(bool))

    @cached_property
    def distinct_avoidable_positions(self) -> NDArray[np.intp]:
        """The rows of those that repeat no earlier one."""
        return distinct_avoidable(self.test_rows, self.setup)

    @property
    def generation_s(self) -> float:
        """The generator's own time on the clock; NaN where an imported run didn't record it."""
        recorded = self.ending.get("generation_s")
        return float(self.column("generation_s").sum() if recorded is None else recorded)

    def seconds(self, name: str) -> float:
        """The sum of a column of times, or NaN if none was recorded."""
        values = self.column(name)
        return math.nan if len(values) and np.isnan(values).all() else float(np.nansum(values))


def read_runs(folder: ResultsFolder) -> list[StoredRun]:
    """Every planned run, whether it has ended or not."""
    # In the reverse of the order written, so that a campaign under way reads as one consistent moment.
    endings = {RunKey(*map(row.get, RunKey._fields)): row for row in folder.table("runs").to_pylist()}
    tests, obes = folder.table("tests"), folder.table("obes")
    test_rows, obe_rows = _rows_by_run(tests), _rows_by_run(obes)
    test_indices, obe_indices = tests["index"].to_numpy(), obes["index"].to_numpy()
    none = np.empty(0, dtype=np.intp)
    runs, damage = [], folder.damage()
    for key in folder.runs():
        own_tests, own_obes = test_rows.get(key, none), obe_rows.get(key, none)
        committed = own_obes[np.isin(obe_indices[own_obes], test_indices[own_tests])]
        lost = [one for one in damage if one.key == key]
        runs.append(
            StoredRun(folder, key, tests.take(own_tests), obes.take(committed), endings.get(key, {}), lost)
        )
    return runs


def matching(runs: Sequence[StoredRun], field: str, wanted: str | int | None) -> Sequence[StoredRun]:
    """The runs whose `tool`, `setup` or `repetition` is the wanted one; all for None."""
    if wanted is None or not runs:
        return runs
    if found := [run for run in runs if getattr(run.key, field) == wanted]:
        return found
    known = {getattr(run.key, field) for run in runs}
    hint = (
        suggest(wanted, known) if isinstance(wanted, str) else f"They run from {min(known)} to {max(known)}."
    )
    raise InputError(f"{runs[0].folder.store}: there is no {field} '{wanted}'. {hint}")


def polylines(column: pa.ChunkedArray) -> list[Points]:
    """A column of point lists as (n, 2) arrays."""
    lines = column.combine_chunks()
    if len(lines) == 0:
        return []
    points = lines.flatten().flatten().to_numpy(zero_copy_only=False, writable=True).reshape(-1, 2)
    return np.split(points, lines.value_lengths().fill_null(0).to_numpy().cumsum()[:-1])


@lru_cache(maxsize=4)
def _packed_traces(run: StoredRun, file: str) -> dict[int, bytes]:
    with suppress(DamagedFile):
        return packed_traces(run.folder.read_file(file))
    return {}


def _rows_by_run(table: pa.Table) -> dict[RunKey, NDArray[np.intp]]:
    keys = list(zip(*(table[name].to_numpy().tolist() for name in RunKey._fields), strict=True))
    rows: dict[tuple[Any, ...], list[int]] = {}
    for row in table["index"].to_numpy().argsort(kind="stable").tolist():
        rows.setdefault(keys[row], []).append(row)
    return {RunKey(*key): np.array(found) for key, found in rows.items()}
