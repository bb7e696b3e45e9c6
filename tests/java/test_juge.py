import json

import pytest

from farm.core.errors import InputError
from farm.java.juge.importing import import_juge
from farm.java.juge.transcript import COLUMNS
from farm.java.results.folder import JavaFolder
from tests.support.farms import farm_here

ASSESSED = "t,LIB-1,a.B,1,500,40000,9,20,1,2,0,10,8,80.0,10,6,60.0,12,9,75.0,5,50.0,5,30,4"
GENERATED = "t,LIB-1,a.B,{},500,40000," + "?," * 17 + "30,?"
TRANSCRIPT = "\n".join([COLUMNS, GENERATED.format(1), " ", "", COLUMNS, ASSESSED, GENERATED.format(2), ""])
LOG = "/t/temp/testcases/a/BTest.java:6: error: package org.mockito does not exist\nimport org.mockito.M;\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TRANSCRIPT, "utf-8"),
        (
            "Results\r\n" + TRANSCRIPT.replace(",", ";").replace(".0;", ",0;").replace("\n", "\r\n"),
            "utf-8-sig",
        ),
        (TRANSCRIPT.replace(COLUMNS, COLUMNS.upper()).replace(",", "\t"), "utf-16"),
    ],
)
def test_a_transcript_is_scored_and_a_run_without_figures_is_no_zero(tmp_path, text, encoding):
    (tmp_path / "all.csv").write_text(text, encoding, newline="")
    assert import_juge([str(tmp_path / "all.csv")], str(tmp_path / "out")) == 2
    folder = JavaFolder.open(tmp_path / "out")
    assert [run["score"] for run in folder.scored] == [pytest.approx(2.65)]
    assert "not scored as zero" in folder.unscored()[0]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (ASSESSED.replace(",20,", ",many,"), "line 3: testcaseNumber is 'many'"),
        (ASSESSED.replace("10,8,", "10,11,"), "line 3: linesCovered is above linesTotal"),
        (ASSESSED.replace("10,8,", "10,7,"), "line 3: Run .* has other figures in .*line 2"),
        (ASSESSED.replace("40000", "40.000"), "line 3: generationTime is 40.000, which may be thousands"),
        (ASSESSED[:30], "line 3: It has 9 values"),
    ],
)
def test_a_bad_transcript_names_its_line_and_writes_nothing(tmp_path, line, error):
    (tmp_path / "all.csv").write_text("\n".join([COLUMNS, ASSESSED, line]))
    with pytest.raises(InputError, match=error):
        import_juge([str(tmp_path / "all.csv")], str(tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_result_folders_are_reported_and_come_back_from_an_export(tmp_path, write):
    source = "class BTest { /* <script> */ }"
    files = {"transcript.csv": TRANSCRIPT.replace(GENERATED.format(2), ""), "metrics/log_detailed.txt": LOG}
    write(files | {"temp/testcases/a/BTest.java": source}, "juge/results_t_30/LIB-1_1")
    farm_here("import", tmp_path / "juge", "--out", tmp_path / "first")
    page = (tmp_path / "first" / "report.html").read_text()
    assert page.index("lacks package org.mockito") < page.index("<h2>Leaderboard")
    assert "/* &lt;script&gt; */" in page

    farm_here("export", tmp_path / "first", "--out", tmp_path / "again")
    assert (tmp_path / "again/results_t_30/LIB-1_1/temp/testcases/a/BTest.java").read_text() == source
    assert (tmp_path / "again/transcript.csv").read_text().split() == [
        COLUMNS,
        ASSESSED.replace(",9,20", ",?,20"),
    ]
    farm_here("import", tmp_path / "again", "--out", tmp_path / "second")
    first, second = (
        json.loads(farm_here("status", tmp_path / name, "--json")) for name in ("first", "second")
    )
    assert first == second
    assert first["setups"][0]["line_coverage"] == 0.8


def test_a_cell_without_a_record_scores_0_but_lowers_no_coverage_and_is_told(tmp_path):
    other = ASSESSED.replace("t,", "beta,").replace("10,8,", "10,9,")
    (tmp_path / "all.csv").write_text(
        "\n".join([COLUMNS, ASSESSED, ASSESSED.replace(",30,", ",120,"), other])
    )
    farm_here("import", tmp_path / "all.csv", "--out", tmp_path / "out")
    tools = json.loads(farm_here("status", tmp_path / "out", "--json"))["tools"]
    assert {line["tool"]: line["line_coverage"] for line in tools} == {"t": 0.8, "beta": 0.9}
    assert [line["score"] for line in tools] == pytest.approx([2.65 + 3.65, 2.725])
    page = (tmp_path / "out" / "report.html").read_text()
    assert "beta has no record in 1 of 2 cells of class and budget. It lacks the budget 120s" in page


def test_one_test_decides_and_the_competitions_own_is_there_by_name(tmp_path):
    lines = [
        ASSESSED.replace("t,LIB-1,a.B", f"{tool},LIB-{n},a.B{n}").replace("10,8,", f"10,{covered},")
        for tool, covered in (("a", 1), ("b", 5), ("c", 9))
        for n in range(5)
    ]
    (tmp_path / "all.csv").write_text("\n".join([COLUMNS, *lines]))
    farm_here("import", tmp_path / "all.csv", "--out", tmp_path / "out")
    tools = json.loads(farm_here("report", tmp_path / "out", "--json"))["tools"]
    assert [(line["tool"], line["mean_rank"]) for line in tools] == [("c", 1), ("b", 2), ("a", 3)]
    page = (tmp_path / "out" / "report.html").read_text()
    assert "c wins on mean rank" in page and "Wilcoxon p" in page and "Friedman" not in page

    flags = "--test", "Friedman", "--out", tmp_path / "own.html", "--export", tmp_path / "paper"
    farm_here("report", tmp_path / "out", *flags, "--format", "csv,latex,svg")

    page = (tmp_path / "own.html").read_text()
    assert "Friedman p = 0.007 over 5 cells" in page and "Wilcoxon" not in page
    assert (tmp_path / "paper" / "leaderboard.csv").read_text().splitlines()[1].startswith("1,c,")
    for file in (tmp_path / "paper").glob("*.???"):
        assert "Measured with" in file.read_text() and "Simulator" not in file.read_text()
