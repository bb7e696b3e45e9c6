"""Files in the forms that people really have. Whatever is left out, merged or guessed is said."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import farm
from farm.driving.formats.experiments.importing import import_runs
from farm.driving.generators.dry_run.rehearsal import rehearse
from farm.driving.report.write import write_report
from farm_generators import replay
from tests.support.farms import farm_here

CASES = Path(__file__).with_name("cases")
A = [[24.0, 31.0], [66.0, 38.0], [104.0, 64.0], [118.0, 112.0]]
B = [[35.0, 42.0], [84.0, 51.0], [127.0, 88.0], [146.0, 151.0]]


@pytest.fixture
def read(tmp_path):
    """The roads of a file with this text, or this JSON, by id."""

    def roads_of(content, name="roads.json"):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return {entry.id: entry.points.tolist() for entry in farm.read_roads(tmp_path / name)}

    return roads_of


def imported(tmp_path, source, tool=None):
    import_runs([str(source)], str(tmp_path / "out"), tool)
    return farm.Results(tmp_path / "out")


def test_a_run_with_only_statistics_is_named_with_its_counts(tmp_path, caplog):
    results = imported(tmp_path, CASES / "1-stats-only-run")
    write_report(results.location)

    assert list(results.runs.tool) == ["alpha"]
    assert "beta's run is left out. Its statistics count 44 tests and 13 failures" in caplog.text
    assert "1 run of beta came with statistics alone" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("count", [3, 4, 5, 6, 9])
@pytest.mark.parametrize("layout", ["rows", "with heights", "named"])
def test_a_list_for_each_axis_is_no_two_point_road(read, caplog, count, layout):
    xs, ys = [20.0 + 18 * n for n in range(count)], [150.0 - 11 * n for n in range(count)]
    given = {"rows": [xs, ys], "with heights": [xs, ys, [-28] * count], "named": {"x": xs, "y": ys}}[layout]

    assert read({"road_points": given}) == {"roads": np.transpose([xs, ys]).tolist()}
    assert ("a list of x and a list of y" in caplog.text) == (layout != "named")


@given(
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 200)), min_size=2, max_size=4), st.integers(0, 4)
)
def test_points_with_a_height_a_width_and_more_stay_points(tmp_path_factory, points, more):
    path = tmp_path_factory.getbasetemp() / "wide.json"
    path.write_text(json.dumps({"road_points": [[*point, *[-28, 10, 1, 1][:more]] for point in points]}))

    assert farm.read_roads(path)[0].points.tolist() == [list(point) for point in points]


def test_a_table_without_rows_is_a_run_that_found_nothing(tmp_path):
    results = imported(tmp_path, CASES / "3-run-without-failures", "t")

    assert results.summary[["runs", "obes"]].to_numpy().tolist() == [[2, 2]]


def test_a_table_without_rows_joins_the_tool_and_setup_of_its_kin(tmp_path):
    header = "outcome,road,kappas,oob_tolerance\n"
    for run, rows in (("run1", f'FAIL,"{A}",[],0.3\n'), ("run2", "")):
        (tmp_path / "study" / run).mkdir(parents=True)
        (tmp_path / "study" / run / "results.csv").write_text(header + rows)

    summary = imported(tmp_path, tmp_path / "study").summary

    assert summary[["tool", "setup", "runs"]].to_numpy().tolist() == [["frenetic", "tolerance 0.3", 2]]


def test_an_unreadable_cell_is_named(tmp_path, caplog):
    imported(tmp_path, CASES / "4-unreadable-points.csv")

    assert "4-unreadable-points.csv, line 2: road_points is not a list of points" in caplog.text


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "lists"])
@pytest.mark.parametrize("row", ["road", "point"])
def test_every_layout_of_pandas_reads(read, orient, row):
    table = pd.DataFrame({"id": ["a", "b"], "road_points": [A, B]})
    if row == "point":
        table = pd.DataFrame(A + B, columns=["x", "y"]).assign(id=list("aaaabbbb"))

    assert read(table.to_dict("list") if orient == "lists" else table.to_json(orient=orient)) == {
        "a": A,
        "b": B,
    }


@pytest.mark.parametrize("column", ["track", "Scenario", "Strecke"])
@pytest.mark.parametrize("numbered", [False, True])
def test_an_id_column_of_any_name_keeps_roads_apart(read, caplog, column, numbered):
    table = pd.DataFrame(A + B, columns=["x", "y"]).assign(**{column: list("aaaabbbb")})
    table = table.assign(id=[1, 2, 3, 4] * 2) if numbered else table

    assert read(table.to_csv(index=False), "roads.csv") == {"a": A, "b": B}
    assert f"'{column.lower()}' is taken to tell the roads apart" in caplog.text


def test_a_column_that_changes_along_one_road_is_ignored_aloud(read, caplog):
    table = pd.DataFrame(A, columns=["x", "y"]).assign(surface=["tar", "tar", "sand", "sand"])

    assert read(table.to_csv(index=False), "roads.csv") == {"roads": A}
    assert "'surface' is ignored" in caplog.text


def test_a_member_is_its_samples_or_else_the_spline_through_its_controls(read):
    member = json.loads((CASES / "7-deepjanus-member.json").read_text())
    samples = [node[:2] for node in member["sample_nodes"]]

    assert read({"name": "ind1", "m1": member, "m2": member}) == {"m1": samples, "m2": samples}
    (drawn,) = read({"control_nodes": member["control_nodes"]}).values()
    assert (drawn[0], drawn[-1]) == (samples[0], samples[-1])


def test_place_moves_only_the_roads_that_are_off_the_map(tmp_path):
    shutil.copy(CASES / "8-starts-at-origin.xodr", tmp_path)
    (tmp_path / "on.json").write_text(json.dumps(A))

    def valid(*flags):
        return [
            json.loads(line)["valid"]
            for line in farm_here("validate", tmp_path, "--json", *flags).splitlines()
        ]

    assert (valid(), valid("--place")) == ([False, True], [True, True])
    driven = farm_here("simulate", tmp_path, "--json", "--place").splitlines()
    assert [json.loads(line)["outcome"] != "invalid" for line in driven] == [True, True]
    moved, kept = rehearse(partial(replay.search, path=tmp_path, place=True), farm.Setup(), 1)
    assert moved.finding.outcome != "invalid"
    assert kept.road_points == np.array(A).tobytes()


def test_imported_reasons_can_be_grouped_and_the_originals_are_kept(tmp_path):
    results = imported(tmp_path, CASES / "9-reasons.csv")

    assert set(results.tests.reason) == {"Car drove out of the lane"}
    assert "sims/case_22" in (tmp_path / "out" / "imported.jsonl").read_text()


@pytest.mark.parametrize("form", ["lists", "objects", "table", "bare table"])
@pytest.mark.parametrize("slope", [0, 2])
def test_heights_are_mentioned_only_if_they_vary(read, caplog, form, slope):
    table = pd.DataFrame(A, columns=["x", "y"]).assign(z=[5 + slope * n for n in range(4)])
    table.x += 0.5
    content = {
        "lists": table.to_json(orient="values"),
        "objects": table.to_json(orient="records"),
        "table": table.to_csv(index=False),
        "bare table": table.to_csv(index=False, header=False),
    }[form]

    assert read(content, "roads.txt") == {"roads": table[["x", "y"]].to_numpy().tolist()}
    assert ("heights vary" in caplog.text) == bool(slope)


def test_the_sample_files_give_their_roads():
    def starts(name):
        return {entry.id: (len(entry.points), *entry.points[0]) for entry in farm.read_roads(CASES / name)}

    assert starts("2-xs-ys.json") == {"hook": (5, 30, 25)}
    assert (
        starts("5-pandas-columns.json")
        == starts("6-other-id-column.csv")
        == {"a": (4, 24, 31), "b": (4, 35, 42)}
    )
    assert starts("7-deepjanus-member.json") == {"7-deepjanus-member": (5, 40, 30)}
