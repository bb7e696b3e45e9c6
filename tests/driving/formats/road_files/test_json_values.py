"""Large JSON files, with the limit of one value made small."""

import json

import pytest

from farm import InputError
from farm.driving.formats.road_files import json_values
from farm.driving.formats.road_files.roads import read_roads

ROADS = [{"id": f"road {n} ]", "road_points": [[n, k] for k in range(20)]} for n in range(40)]
POINTS = [[k, k] for k in range(1000)]


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(json_values, "_WINDOWS", (100, 2000))


def read(tmp_path, text):
    (tmp_path / "roads.json").write_text(text)
    return read_roads(tmp_path / "roads.json")


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("whole", [ROADS, {"name": "x", "Tests": ROADS, "more": [1]}])
def test_long_array_of_roads_is_read_an_entry_at_a_time(tmp_path, whole, indent):
    assert [road.id for road in read(tmp_path, json.dumps(whole, indent=indent))] == [r["id"] for r in ROADS]


@pytest.mark.parametrize("road", [POINTS, {"road_points": POINTS}, [{"road_points": POINTS}], [POINTS]])
def test_road_past_the_limit_is_refused(tmp_path, road):
    with pytest.raises(InputError, match=r"roads\.json, line 1: One road.* over the limit of 8 MB"):
        read(tmp_path, json.dumps(road))


def test_long_array_that_is_cut_short_is_refused(tmp_path):
    with pytest.raises(InputError, match="not valid JSON"):
        read(tmp_path, json.dumps(ROADS)[:-1])


def test_long_array_may_hold_what_python_writes_for_an_unknown_number(tmp_path):
    roads = [road | {"id": f"NaN {n}", "max_oob": float("nan")} for n, road in enumerate(ROADS)]

    assert [(road.id, road.max_oob) for road in read(tmp_path, json.dumps(roads))][-1] == ("NaN 39", None)
