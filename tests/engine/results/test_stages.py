"""A staged track's folder that has lost a file."""

import pyarrow as pa
import pytest

from farm.driving.campaign.campaign import Campaign
from farm.engine.results import layout
from farm.engine.results.folder import BaseFolder
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.schema import RUN_KEY
from farm.engine.results.stages import STAGES, StageFiles, StageRecord
from farm.engine.results.store import Store
from farm.engine.results.writer import BaseWriter


class Folder(BaseFolder):
    campaign_model, unit = Campaign, "stage"
    data_sets = {"scores": pa.schema([*RUN_KEY, ("score", pa.int64())]), "stages": STAGES}  # noqa: RUF012


@pytest.mark.parametrize("is_deleted", [True, False])
@pytest.mark.parametrize(("table", "number"), [("scores", 2), ("stages", 1), ("stages", 3)])
def test_run_goes_on_from_the_stage_that_lost_a_file(tmp_path, table, number, is_deleted):
    folder = Folder(Store(tmp_path), new_manifest(Campaign(tools={"t": "random"})))
    (key,) = folder.runs()
    with BaseWriter(folder, StageFiles) as writer:
        for rows in ({}, {"scores": [{"score": 7}]}, {}):
            writer.run(key).add(StageRecord("stage", rows, 1.0, "node"))
        writer.end_run(key, RunRecord("done"))
    assert (list(folder.endings()), folder.unscored()) == ([key], [])
    file = tmp_path / layout.stage_file(table, key, number)
    file.unlink() if is_deleted else file.write_bytes(b"PAR1")

    assert folder.endings() == {}
    assert file.name in folder.unscored()[0]
    with BaseWriter(folder, StageFiles) as writer:
        writer.mend(folder.damage())
        assert writer.run(key).steps == number - 1
    assert Folder.open(tmp_path).damage() == []
