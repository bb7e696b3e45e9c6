"""Small files that once read as another road without a word, and packed ones that once filled the memory."""

import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from farm import InputError, read_roads
from farm.driving.formats.road_files import parquet_files
from tests.support.rehearsed import json_lines

CASES = Path(__file__).with_name("cases")


def test_a_first_point_is_not_taken_for_a_header(caplog):
    (road,) = read_roads(CASES / "first-point.csv")

    assert (len(road.points), road.points[0].tolist()) == (5, [0, 1])
    assert "the first point" in caplog.text


@pytest.mark.parametrize(
    "row", ["12O", "12O,", "12O,100", "l20", ",1OO", "#REF!", "1.2.3x", "1OOO", "null,", "?,"]
)
def test_a_damaged_last_row_makes_the_road_invalid(tmp_path, caplog, row):
    (tmp_path / "road.csv").write_text((CASES / "damaged-last-row.csv").read_text().replace("12O", row))

    assert read_roads(tmp_path / "road.csv")[0].points is None
    assert "line 6" in caplog.text


@pytest.mark.parametrize(
    ("text", "is_whole"),
    [("1O,1O\n20,20\n90,30", False), ("1O 10\n20 20\n90 30", False), ("Road 7\n20 20\n90 30", True)],
)
def test_a_damaged_first_row_is_not_taken_for_a_title(tmp_path, text, is_whole):
    (tmp_path / "road.csv").write_text(text)

    assert (read_roads(tmp_path / "road.csv")[0].points is not None) == is_whole


def test_a_note_below_a_table_is_left_out_and_named(tmp_path, caplog):
    (tmp_path / "road.csv").write_text("x,y\n20,20\n90,30\n2 rows\n")

    assert len(read_roads(tmp_path / "road.csv")[0].points) == 2
    assert "line 4" in caplog.text


def test_slivers_between_an_opendrive_roads_pieces_are_passed_over():
    assert json_lines("validate", "--place", CASES / "sliver.xodr")[0]["valid"]


def test_an_opendrive_roads_lane_is_its_innermost_driving_lane(tmp_path):
    strips = [(-3, "driving", 3), (-2, "driving", 3.5), (-1, "border", 2)]
    lanes = "".join(f'<lane id="{n}" type="{kind}"><width a="{width}"/></lane>' for n, kind, width in strips)
    section = f"<lanes><laneSection><right>{lanes}</right></laneSection></lanes></road>"
    (tmp_path / "road.xodr").write_text((CASES / "sliver.xodr").read_text().replace("</road>", section))

    assert read_roads(tmp_path / "road.xodr")[0].extra["lane_width_m"] == 3.5


def test_rows_are_counted_before_they_are_unpacked(tmp_path):
    pq.write_table(pa.table({"x": np.zeros(2_000_001), "y": np.zeros(2_000_001)}), tmp_path / "many.parquet")

    with pytest.raises(InputError, match="limit of 2,000,000 rows"):
        read_roads(tmp_path / "many.parquet")


def test_a_long_road_is_cut_before_it_becomes_python_objects(tmp_path):
    pairs = pa.FixedSizeListArray.from_arrays(np.ones(2_000_000, np.float32), 2)
    pq.write_table(
        pa.table({"road_points": pa.ListArray.from_arrays([0, 10**6], pairs)}), tmp_path / "a.parquet"
    )

    tracemalloc.start()
    (road,) = read_roads(tmp_path / "a.parquet")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert len(road.points) == 10_000 and peak < 30e6


def test_a_long_text_in_every_row_is_unpacked_only_up_to_the_limit(tmp_path, monkeypatch):
    pq.write_table(pa.table({"road_points": ["x" * 100_000] * 200}), tmp_path / "a.parquet")
    sizes, real = [], parquet_files._within_limit
    monkeypatch.setattr(parquet_files, "MAX_UNPACKED_BYTES", 10**6)
    monkeypatch.setattr(
        parquet_files,
        "_within_limit",
        lambda batches, where: real((sizes.append(one.nbytes) or one for one in batches), where),
    )

    with pytest.raises(InputError, match="over the limit"):
        read_roads(tmp_path / "a.parquet")
    assert sum(sizes) < 2 * 10**6
