"""Reading a driving campaign's results, whether finished, under way or interrupted."""

from collections.abc import Iterator

import pyarrow.compute as pc

from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle.trace import Trace, unpack
from farm.driving.records import TestRecord
from farm.driving.results import tables
from farm.driving.results.schema import SCHEMAS
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.folder import BaseFolder


class ResultsFolder(BaseFolder[Campaign]):
    """A driving campaign's tests, OBEs and traces. While it runs, read `tests` first, and join on it."""

    campaign_model = Campaign
    data_sets = SCHEMAS
    unit = "test"

    def simulator_of(self, key: RunKey) -> str:
        has_several = any(setup.simulator for setup in self.campaign.setups.values())
        return self.campaign.simulator_of(key.setup).label if has_several else self.simulator

    def started_runs(self) -> set[RunKey]:
        """From the files' names alone, since a job may have millions of tests."""
        files = set(self.store.names("tests"))
        return {key for key in self.runs() if layout.range_file("tests", key, 1) in files}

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

    def trace(self, key: RunKey, index: int) -> Trace | None:
        """One test's trace, if it was driven and kept."""
        traces = self.read_file(layout.range_file("traces", key, index))
        packed = tables.packed_traces(traces.filter(pc.equal(traces["index"], index))).get(index)
        return None if packed is None else unpack(packed)
