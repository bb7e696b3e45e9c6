import json
from pathlib import Path

import farm
from tests.support.farms import farm_here


def test_imported_collision_is_a_failure_but_no_obe(tmp_path):
    farm_here("import", Path(__file__).with_name("collision.jsonl"), "--out", tmp_path / "out")

    results = farm.Results(tmp_path / "out")
    assert results.tests.failure.tolist() == ["lane_departure", "collision"]
    assert results.obes["index"].tolist() == [1]


def test_kind_is_read_from_the_words_that_tools_use(tmp_path):
    kinds = {
        "": "lane_departure",
        "FAILED": "lane_departure",
        "OUT_OF_BOUNDS": "lane_departure",
        "Vehicle left the road and hit a tree": "lane_departure",
        "Car is not moving fast enough sim_12": "stuck",
        "Crashed into a barrier": "collision",
        "Speed limit exceeded": "other",
        "Lidar probe timed out": "other",
    }
    road = [[20, 20], [70, 25], [100, 55]]
    lines = (json.dumps({"road_points": road, "outcome": "fail", "description": words}) for words in kinds)
    (tmp_path / "tests.jsonl").write_text("\n".join(lines))

    farm_here("import", tmp_path / "tests.jsonl", "--out", tmp_path / "out")

    assert farm.Results(tmp_path / "out").tests.failure.tolist() == list(kinds.values())


def test_a_kind_that_the_file_names_needs_no_reason(tmp_path):
    test = {"road_points": [[20, 20], [70, 25]], "outcome": "fail", "failure": "collision"}
    (tmp_path / "tests.jsonl").write_text(json.dumps(test))

    farm_here("import", tmp_path / "tests.jsonl", "--out", tmp_path / "out")

    assert farm.Results(tmp_path / "out").tests.failure.tolist() == ["collision"]
