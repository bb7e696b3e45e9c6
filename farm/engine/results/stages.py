"""The results of a track whose run is a few stages, each stored as it ends."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import set_aside
from farm.engine.results.folder import BaseFolder
from farm.engine.results.run_files import BaseRunFiles
from farm.engine.results.schema import RUN_KEY

Rows = Mapping[str, list[dict[str, Any]]]
"""Rows by data set. The engine adds `tool`, `setup` and `repetition` to each."""

# The last of a staged track's data sets: a stage counts as stored once it has its row here.
STAGES = pa.schema(
    [
        *RUN_KEY,
        ("stage", pa.string()),
        ("seconds", pa.float64()),
        ("node", pa.string()),
        # Those in which it has rows, so that a missing file shows.
        ("data_sets", pa.list_(pa.string())),
    ]
)


class StageRecord(NamedTuple):
    """What one stage of a run gave, how long it took on the clock, and where."""

    stage: str
    rows: Rows
    seconds: float
    node: str


class StageFiles(BaseRunFiles):
    """A run's stages, with a file for each in every data set that it has rows for."""

    def __init__(self, folder: BaseFolder[Any], key: RunKey) -> None:
        super().__init__(folder, key)
        self.stages: list[StageRecord] = []
        while stored := self._read(len(self.stages) + 1):
            self.stages.append(stored)
        self._written = len(self.stages)

    @property
    def steps(self) -> int:
        return len(self.stages)

    def add(self, record: StageRecord) -> None:
        """Append the next stage."""
        self.stages.append(record)

    @classmethod
    def _cut_back(cls, folder: BaseFolder[Any], key: RunKey, step: int, lost: set[str]) -> None:
        """Later stages built on the lost one, so they are carried out again."""
        for number in range(folder.last_numbers().get(layout.run_name(key), 0), step - 1, -1):
            for name in reversed(list(folder.data_sets)):
                set_aside(folder.store, layout.stage_file(name, key, number))

    def _read(self, number: int) -> StageRecord | None:
        rows = {
            name: self._folder.read_file(layout.stage_file(name, self._key, number)).to_pylist()
            for name in self._folder.data_sets
        }
        if not (marks := rows.pop("stages")):
            return None
        return StageRecord(marks[0]["stage"], rows, marks[0]["seconds"], marks[0]["node"])

    def _write_rows(self) -> None:
        for record in self.stages[self._written :]:
            filled = [name for name in self._folder.data_sets if name != "stages" and record.rows.get(name)]
            rows = {**record.rows, "stages": [record._asdict() | {"data_sets": filled}]}
            for name, schema in self._folder.data_sets.items():
                file = layout.stage_file(name, self._key, self._written + 1)
                if keyed := [row | self._key._asdict() for row in rows.get(name, ())]:
                    self._write(file, pa.Table.from_pylist(keyed, schema))
                else:
                    self._store.delete(file)  # An attempt that was cut short may have left one.
            self._written += 1

    def _newest_first(self) -> list[str]:
        names = list(reversed(list(self._folder.data_sets)))
        numbers = range(self._written + 1, 0, -1)
        return [layout.stage_file(name, self._key, number) for number in numbers for name in names]
