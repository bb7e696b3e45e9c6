"""Reading a driving campaign's results, whether finished, under way or interrupted."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle.records import REASONS, TestRecord
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.results import tables
from farm.driving.results.damage import lost_files
from farm.driving.results.parameters import declared_parameters
from farm.driving.results.schema import SCHEMAS
from farm.engine.campaign.identity import UNKNOWN, Identity
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import Damage, DamagedFile
from farm.engine.results.folder import BaseFolder


class ResultsFolder(BaseFolder[Campaign]):
    """A driving campaign's tests, OBEs and traces. While it runs, read `tests` first, and join on it."""

    campaign_model = Campaign
    data_sets = SCHEMAS
    unit = "test"
    later_columns = BaseFolder.later_columns | dict.fromkeys(  # type: ignore[operator]
        ("avoidable", "min_gap_m", "min_ttc_s", "impact_kmh", "scenario", "others", "signals")
    )

    @cached_property
    def declared_parameters(self) -> dict[str, bool]:
        """The columns that each file of tests has for parameters."""
        return declared_parameters(self.campaign)

    def simulator_of(self, key: RunKey) -> str:
        has_several = any(setup.simulator for setup in self.campaign.setups.values())
        return self.campaign.simulator_of(key.setup).label if has_several else self.simulator

    def identities(self) -> dict[str, Identity]:
        """From the campaign's keys, the stored digests and what the tests say of their simulator."""
        stored, identities = super().identities(), self.campaign.identities(read_files=False)
        for name, own in identities.items():
            own |= {part: stored.get(name, {}).get(part, UNKNOWN) for part in own if own[part] == UNKNOWN}
            if (spec := self.campaign.simulator_of(name)).installed_parts(look=False):
                ran = spec.installed_parts(False, self.simulator_versions.get(name, ()))
                own |= {part: value for part, value in ran.items() if value != UNKNOWN}
        return identities

    @cached_property
    def simulator_versions(self) -> dict[str, set[str]]:
        """For each setup, the versions that its tests recorded."""
        versions = defaultdict(set)
        tests = self.table("tests", ["setup", "simulator_version"]).drop_null()
        for pair in tests.group_by(tests.column_names).aggregate([]).to_pylist():
            versions[pair["setup"]].add(pair["simulator_version"])
        return versions

    def started_runs(self) -> set[RunKey]:
        """From the files' names alone, since a job may have millions of tests."""
        files = set(self.store.names("tests"))
        return {key for key in self.runs() if layout.range_file("tests", key, 1) in files}

    def setups_with_results(self) -> set[str]:
        """Those under which a road was driven. A stopped setup may have only invalid ones."""
        tests = self.table("tests", ["setup", "outcome"])
        return set(tests.filter(pc.not_equal(tests["outcome"], "invalid"))["setup"].unique().to_pylist())

    def records_around(self, key: RunKey, index: int) -> list[TestRecord]:
        """The stored tests of the file that holds `index`, with their OBEs and traces."""
        parts = [self.read_file(layout.range_file(name, key, index)) for name in ("tests", "obes", "traces")]
        return tables.records_of(*parts)

    def records(self, key: RunKey) -> Iterator[TestRecord]:
        """One run's stored tests, in order."""
        index = 1
        while self.store.exists(layout.range_file("tests", key, index)):
            yield from self.records_around(key, index)
            index += layout.TESTS_PER_FILE

    def salvaged(self, key: RunKey, after: int) -> list[TestRecord]:
        """The tests past an index that wait to be taken into a run, but for those that have lost a part."""
        records = []
        for file in self.store.names(f"{layout.salvage_folder(key)}/tests"):
            run, _, name = file.rpartition("/tests/")
            parts = [self._sound_part(f"{run}/{table}/{name}") for table in ("tests", "obes", "traces")]
            records += [
                one for one in tables.records_of(*parts) if one.number > after and self._is_whole(one)
            ]
        return records

    def trace(self, key: RunKey, index: int) -> Trace | None:
        """One test's trace, if it was driven and kept, and can be read."""
        traces = self._sound_part(layout.range_file("traces", key, index))
        packed = tables.packed_traces(traces.filter(pc.equal(traces["index"], index))).get(index)
        return None if packed is None else unpack(packed)

    def _column_in_older_file(self, column: str, stored: pq.ParquetFile, file: str) -> list[Any]:
        if column != "failure":
            return super()._column_in_older_file(column, stored, file)
        # Up to format 2, every failure but a stuck car was stored as an OBE.
        return [
            None
            if row["outcome"] != "fail"
            else "stuck"
            if row["reason"].startswith(REASONS["stuck"])
            else "lane_departure"
            for row in stored.read(["outcome", "reason"]).to_pylist()
        ]

    def _sound_part(self, file: str) -> pa.Table:
        with suppress(DamagedFile):
            return self.read_file(file)
        return self.schemas[file.split("/")[-2]].empty_table()

    def _is_whole(self, record: TestRecord) -> bool:
        finding = record.finding
        lacks_trace = finding.outcome in ("pass", "fail") and not finding.trace
        lacks_obe = finding.failure == "lane_departure" and not finding.obe
        return not lacks_obe and not (lacks_trace and self.campaign.keep_traces == "all")

    def _lost_rows(self, key: RunKey, last: int, is_finished: bool, thorough: bool) -> list[Damage]:
        return lost_files(self, key, last, is_finished, thorough)
