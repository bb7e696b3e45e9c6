"""Folders that have lost a file, and what the farm makes of them without driving."""

import pandas as pd
import pytest

from farm import InputError, Results
from farm.driving.analysis.measures.summary import Summary
from farm.driving.oracle import records
from farm.driving.report.write import write_report
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.resuming import mend, plan_resume
from farm.engine.recovery.attempts import AttemptId
from farm.engine.results import layout
from farm.engine.results.runs import NOT_INSTALLED, RunRecord
from farm.operations.monitoring.monitor import Monitor
from farm_actors.jobs.recorders import open_recorder
from tests.driving.analysis.measures.scripted import failing, passing, write_folder
from tests.release.stored import restore

HURT = RunKey("hurt", "main", 1)
HARMS = {
    "deleted": lambda file: file.unlink(),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[:-20]),
    "emptied": lambda file: file.write_bytes(b""),
}


@pytest.fixture(autouse=True)
def small_files(monkeypatch):
    monkeypatch.setattr(layout, "TESTS_PER_FILE", 2)
    monkeypatch.setattr(
        "farm.driving.track.DrivingTrack.check", lambda _, c: dict.fromkeys(c.tools, "digest")
    )


def stored(tmp_path, ending="done"):
    tests = {"hurt": [[passing(), failing(1)] * 3], "sound": [[failing(1)]]}
    return write_folder(tmp_path / "out", tests, {("hurt", 1): ending})


def resumed(location):
    folder = ResultsFolder.open(location)
    plan, lines = plan_resume(folder, folder.campaign, [])
    mend(folder, plan)
    return plan, lines


def recorder_of(location):
    return open_recorder("job", str(location), ResultsFolder.open(location).manifest, [], Monitor("builtin"))


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(
    ("table", "first", "salvaged"), [("tests", 1, [3, 4, 5, 6]), ("tests", 5, []), ("obes", 3, [3, 5, 6])]
)
def test_lost_rows_are_named_and_all_else_is_kept(tmp_path, harm, table, first, salvaged):
    out, file = stored(tmp_path), layout.range_file(table, HURT, first)
    HARMS[harm](out / file)

    summary = Summary.of([out]).as_json()
    plan, lines = resumed(out)

    assert {entry["tool"]: entry["runs"] for entry in summary["tools"]} == {
        "sound": {"done": 1},
        "hurt": {"damaged": 1},
    }
    assert file in summary["notes"][0] and file in lines[0]
    folder = ResultsFolder.open(out)
    assert (plan.finished_tools, folder.damage(thorough=True)) == ({"sound"}, [])
    assert folder.stored_counts()[HURT] == first - 1
    assert [test.number for test in folder.salvaged(HURT, first - 1)] == salvaged
    assert (out / "damaged" / file).exists() == (harm != "deleted")


@pytest.mark.parametrize("harm", HARMS)
def test_finished_run_is_scored_and_not_driven_again_for_its_traces(tmp_path, harm):
    out, file = stored(tmp_path), layout.range_file("traces", HURT, 1)
    HARMS[harm](out / file)

    write_report(str(out))
    plan, _ = resumed(out)

    assert file in (out / "report.html").read_text()
    assert (plan.finished_tools, ResultsFolder.open(out).damage(thorough=True)) == ({"hurt", "sound"}, [])
    assert len(pd.read_parquet(out / "traces")) == 5


def test_tables_warn_of_a_missing_file(tmp_path, caplog):
    out, file = stored(tmp_path), layout.range_file("tests", HURT, 3)
    (out / file).unlink()

    assert len(Results(out).tests) == 5
    assert f"{file} is missing" in caplog.text


def test_flipped_byte_is_noticed(tmp_path):
    file = stored(tmp_path) / layout.range_file("tests", HURT, 3)
    data = bytearray(file.read_bytes())
    data[len(data) // 5] ^= 1
    file.write_bytes(data)

    assert file.name in Summary.of([tmp_path / "out"]).notes[0]


def test_run_whose_own_row_is_damaged_only_replays(tmp_path):
    out = stored(tmp_path)
    HARMS["truncated"](out / layout.run_file(HURT))

    plan, _ = resumed(out)

    assert (plan.finished_tools, ResultsFolder.open(out).stored_counts()[HURT]) == ({"sound"}, 6)


def test_run_that_begins_on_a_damaged_trace_file_is_mended_and_admitted(tmp_path):
    out = stored(tmp_path, ending=None)
    HARMS["truncated"](out / layout.range_file("traces", HURT, 3))
    recorder = recorder_of(out)

    attempt = recorder.begin(AttemptId("job", HURT, 1), afresh=False)
    recorder.release()

    assert (attempt.stored.steps, attempt.stored.has_salvage) == (2, True)
    assert [test.number for test in recorder.folder.salvaged(HURT, 2)] == [5, 6]


def test_redo_takes_a_damaged_run(tmp_path):
    out = stored(tmp_path)
    HARMS["truncated"](out / layout.range_file("tests", HURT, 3))

    with ResultsWriter(out, ResultsFolder.open(out).manifest, [HURT]) as writer:
        writer.end_run(HURT, RunRecord("done"))

    assert set(pd.read_parquet(out / "tests").tool) == {"sound"}
    assert "started afresh (hurt/main/1)" in Summary.of([out]).notes[0]


def test_resume_tries_a_failed_install_again(tmp_path):
    out = stored(tmp_path, RunRecord("crashed", f"{NOT_INSTALLED}\nThe index is down."))

    assert resumed(out)[0].finished_tools == {"sound"}


def test_unwritable_folder_is_refused_before_anything_starts(tmp_path, monkeypatch):
    out = stored(tmp_path, ending=None)

    def refuse(**_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("farm.engine.results.writer.NamedTemporaryFile", refuse)
    with pytest.raises(InputError, match="can't be written here: No space"):
        resumed(out)


def test_trouble_says_how_many_finished_tests_are_not_stored(tmp_path, monkeypatch):
    recorder = recorder_of(stored(tmp_path, ending=None))
    attempt = recorder.begin(AttemptId("job", HURT, 1), afresh=False)

    def refuse(*_):
        raise OSError("No space")

    monkeypatch.setattr(recorder.folder.store, "write", refuse)
    for number in (7, 8):
        recorder.add(attempt.id, records.TestRecord(number, b"", records.Finding("invalid"), 1))
    recorder.flush()
    recorder.release()

    assert recorder.trouble.message == "No space; 2 finished tests not stored"


@pytest.mark.parametrize(("number", "reason"), [(9, "skips one"), (7, object())])
def test_test_that_cannot_be_recorded_fails_its_job_and_raises_nothing(tmp_path, number, reason):
    recorder = recorder_of(stored(tmp_path, ending=None))
    attempt = recorder.begin(AttemptId("job", HURT, 1), afresh=False)

    recorder.add(attempt.id, records.TestRecord(number, b"", records.Finding("invalid", reason), 1))
    recorder.flush()
    recorder.release()

    assert recorder.trouble.final


def test_writing_to_a_folder_of_format_1_gives_all_its_files_the_new_columns(tmp_path, monkeypatch):
    monkeypatch.undo()
    out = restore("finished", tmp_path)
    before = pd.read_parquet(out / "tests")

    with ResultsWriter(out, ResultsFolder.open(out).manifest):
        pass

    tests, runs = pd.read_parquet(out / "tests"), pd.read_parquet(out / "runs")
    assert tests[before.columns].astype(str).equals(before.astype(str))
    assert (tests.reused.tolist(), runs.diverged.tolist(), runs.superseded.tolist()) == (
        [False] * 4,
        [False],
        [0],
    )
    assert tests.failure.tolist() == ["lane_departure"] * 4
    assert ResultsFolder.open(out).manifest["format_version"] == 3
