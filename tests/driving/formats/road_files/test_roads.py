import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.driving.formats.road_files.roads import read_roads
from farm.driving.scenario.roads.validity import validate

POINTS = [[10.5, 20.0], [60.0, 45.25], [150.0, 90.0]]
LINE = json.dumps({"id": "é", "road_points": POINTS, "outcome": "FAIL"})


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, name="road.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_roads(tmp_path / name)

    return write_and_read


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n10.5,20\n60,45.25\n150,90",
        "10.5,20\n60,45.25\n150,90\n",
        "My road, exported today\n\nX [m]; Y [m]\n10,5;20\n;\n60;45,25\n150;90\nEnd of table\n",
        "sep=;\r\n10,5;20\r\n60;45,25\r\n150;90\r\n",
        'Y,z,X\n"20",0,"10,5"\n"45,25",0,60\n90,0,150\n',
        "# x y\n1.05e1  20\n 60 45.25\n150 90\n",
        "10.5\t20\t-28\t8\n60\t45.25\t-28\t8\n150\t90\t-28\t8\n",
        ",0,1\n0,10.5,20\n1,60,45.25\n2,150,90\n",
        "x,y\n[m],[m]\n10.5,20\n# a note\n60,45.25\n150,90\nTotal,155.25\n",
        "id,x,y\n1,10.5,20\n2,60,45.25\n3,150,90\n",
        'road_points\n"[(np.float64(10.5), np.float64(20.0)), (60, 45.25), (150, 90)]"\n',
        json.dumps(POINTS, indent=2),
        json.dumps([{"X": x, "Y": str(y)} for x, y in POINTS]),
        "Exported roads\n// one of them\n" + json.dumps({"tests": [{"roadPoints": POINTS}]}),
    ],
)
def test_a_road_reads_the_same_however_it_was_saved(read, text):
    (entry,) = read(text)

    assert (entry.id, entry.points.tolist(), entry.outcome) == ("road", POINTS, None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_any_common_encoding_is_read(read, encoding):
    (entry,) = read(f"\r\n{LINE.replace('u00e9', 'é').replace(chr(92), '')}\r\n\r\n".encode(encoding))

    assert (entry.id, entry.outcome) == ("é", "fail")


@pytest.mark.parametrize("header", ["", "Road ID,x,y\n"])
@pytest.mark.parametrize("names", [("007", "8"), ("left", "right")])
def test_an_id_column_separates_roads(read, header, names):
    entries = read(header + "".join(f"{name},{x},{y}\n" for name in names for x, y in POINTS))

    assert [(entry.id, entry.points.tolist()) for entry in entries] == [(name, POINTS) for name in names]


def test_the_regression_competitions_array_has_outcomes_and_durations(read):
    result = {"test_info": {"test_outcome": "PASS", "test_duration": 12.5}}
    test = {
        "_id": {"$oid": "65ab"},
        "road_points": [{"x": x, "y": y} for x, y in POINTS],
        "meta_data": result,
    }

    (entry,) = read(json.dumps([test]))

    assert (entry.id, entry.points.tolist(), entry.outcome, entry.duration_s) == (
        "65ab",
        POINTS,
        "pass",
        12.5,
    )


def test_parquet_keeps_other_columns_as_extra(tmp_path):
    table = {"id": [1, 2, 3], "road_points": [POINTS, [], POINTS[:2]], "outcome": "pass", "Speed Limit": 70}
    pd.DataFrame(table).to_parquet(tmp_path / "roads.parquet")

    entries = read_roads(tmp_path)

    assert [entry.points.tolist() for entry in entries] == table["road_points"]
    assert (entries[2].id, entries[2].extra) == ("3", {"speed_limit_kmh": 70})


@pytest.mark.parametrize(
    "points",
    ["null", '"junk"', "[[1, null], [2, 3]]", "[[NaN, 1], [2, 3]]", "[[1e999, 1], [2, 3]]", "[1, 2]", "{}"],
)
def test_junk_points_make_an_invalid_road_and_spare_the_others(read, points):
    entries = read(f'{{"road_points": {points}}}\n{LINE}')

    assert [validate(entry.points).valid for entry in entries] == [False, True]


@pytest.mark.parametrize("text", ["x,y\n#DIV/0!,20\n", "#N/A,20\n", ",20\n"])
def test_a_broken_first_point_is_not_dropped(read, text):
    (entry,) = read(text + "60,45\n150,90\n")

    assert not validate(entry.points)


def test_a_cell_that_is_no_number_is_named(read, caplog):
    (entry,) = read("x,y\n10,20\nabc,30\n90,90\n")

    assert not validate(entry.points)
    assert "line 3: x is 'abc'" in caplog.text


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("[]", "No roads"),
        ("just some words", "No roads"),
        (f"{LINE}\n{LINE[:-9]}\n{LINE}", "line 2"),
        (f"{LINE}\n{LINE[:-1]}\n{LINE}", "line 2"),
        (f'{LINE}\n\n{{"id": 2}}', "line 3: This object has no 'road_points'"),
        ("[" * 100_000, "nested deeper"),
        ("x,y\n10,5,20,5\n", "line 2: The row has 4 cells"),
        ('x,y\n1,2\n"3,4\n5,6\n', "line 3: A quote"),
        ("time,speed,brake\n1,2,3\n", "No columns are named x and y"),
        (b"\x89PNG\0\0\x01\x02" * 3, "not a text file"),
        (b"PK\x03\x04", "workbook"),
        (b"PAR1 and no more", "damaged"),
        ("<OpenDRIVE>\n<road>", "line 2"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><OpenDRIVE/>', "entities"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_named_with_place_and_cause(read, content, words):
    with pytest.raises(InputError, match=r"road\.txt") as error:
        read(content)

    assert words in str(error.value)


def test_a_file_past_the_limit_is_refused(tmp_path):
    (tmp_path / "big").write_bytes(b"x" * 11)

    with pytest.raises(InputError, match="over the limit"):
        read_text(tmp_path / "big", max_bytes=10)


_KEYS = [
    "id",
    "road_points",
    "road",
    "nodes",
    "x",
    "y",
    "outcome",
    "execution_data",
    "records",
    "pos",
    "info",
]
_JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS), inner, max_size=4),
)


@given(_JSON.map(json.dumps) | st.text('xy01.,;"\n \t#[(-', max_size=30))
def test_any_file_gives_roads_or_an_input_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any"
    path.write_text(text)

    try:
        assert all(entry.points is None or entry.points.shape[1] == 2 for entry in read_roads(path))
    except InputError as error:
        assert str(path) in str(error)


def test_a_folder_is_read_in_natural_order_with_unique_ids(tmp_path):
    for name in ("run10", "run2"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "roads.jsonl").write_text(f"{LINE}\n{LINE}")
        (tmp_path / name / "notes.json").write_text('{"author": "someone"}')

    ids = [entry.id for entry in read_roads(tmp_path)]

    assert ids == [f"{name}/roads.jsonl:é{copy}" for name in ("run2", "run10") for copy in ("", "#2")]


def test_opendrive_lines_arcs_and_spirals_are_followed(read):
    pieces = (
        '<geometry x="20" y="20" hdg="0" length="50"><line/></geometry>'
        f'<geometry x="70" y="20" hdg="0" length="{20 * np.pi}"><arc curvature="0.025"/></geometry>'
        f'<geometry x="110" y="60" hdg="{np.pi / 2}" length="40">'
        '<spiral curvStart="0.025" curvEnd="0"/></geometry>'
    )

    (entry,) = read(f"<OpenDRIVE><road><planView>{pieces}</planView></road></OpenDRIVE>")

    road = validate(entry.points).road
    on_arc = road.spine[(road.spine[:, 0] > 72) & (road.spine[:, 1] < 58)]
    assert np.hypot(*(on_arc - (70, 60)).T) == pytest.approx(40, abs=0.01)
    dx, dy = entry.points[-1] - entry.points[-2]
    assert np.arctan2(dy, dx) == pytest.approx(np.pi / 2 + 0.5, abs=0.005)


@pytest.mark.parametrize(
    ("path", "outcomes"),
    [
        ("pipeline2020", ["fail"]),
        ("pipeline2021", [None, "fail", "invalid", "pass"]),
        ("pipeline2022", ["pass"]),
        ("frenetic", ["invalid", "pass", "pass", "pass", "pass"]),
        ("sdc-scissor", ["fail", "fail", None]),
        ("xodr", ["fail"]),
    ],
)
def test_the_fields_real_files_are_read(shared_data, path, outcomes):
    entries = read_roads(shared_data / "formats" / path)

    assert [entry.outcome for entry in entries] == outcomes
    assert [validate(entry.points).valid for entry in entries] == [
        outcome != "invalid" for outcome in outcomes
    ]
