import json
import subprocess
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm import InputError, Trace
from farm.driving.campaign.campaign import Campaign
from farm.driving.oracle.records import Finding, Obe
from farm.driving.oracle.records import TestRecord as Record
from farm.driving.oracle.trace import pack
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout, lock
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import Store

KEY = RunKey("t", "default", 1)


def manifest(*tools, **more):
    return new_manifest(Campaign(tools=dict.fromkeys(tools or ["t"], "random"), **more))


def record(number):
    rng = np.random.default_rng(number)
    points = rng.random((3, 2)).tobytes()
    if number % 5 == 0:
        return Record(number, b"", Finding("invalid", "Wrong type"), 1.0)
    box = rng.random((9, 4, 2)) if number % 2 else None
    obe = Obe("left", points, *rng.random(8)) if number % 3 == 0 else None
    trace = pack(Trace(*rng.random((5, 9)), box=box))
    finding = Finding("fail" if obe else "pass", "", 0.5, 1.0, 9.0, trace, obe and "lane_departure", obe=obe)
    return Record(number, points, finding, 39.0)


@settings(max_examples=8)
@given(st.lists(st.integers(0, 130), min_size=1, max_size=4))
def test_records_read_back_exactly_however_often_the_writer_is_replaced(tmp_path_factory, batches):
    out, planned, count = tmp_path_factory.mktemp("out"), manifest(), 0
    for batch in batches:
        with ResultsWriter(out, planned) as writer:
            assert writer.run(KEY).totals.tests == count
            for count in range(count + 1, count + batch + 1):  # noqa: B020
                writer.add(KEY, record(count))

    assert list(ResultsFolder.open(out).records(KEY)) == [record(n) for n in range(1, count + 1)]
    assert pd.read_parquet(out / "tests")["index"].tolist() == list(range(1, count + 1))


@settings(max_examples=15)
@given(st.lists(st.sampled_from([0, 1, 40, 99, 130]), max_size=8))
def test_no_test_waits_longer_than_three_ticks(tmp_path_factory, arrivals):
    out, added = tmp_path_factory.mktemp("ticks"), [0, 0]
    with ResultsWriter(out, manifest()) as writer:
        for count in [*arrivals, 0, 0]:
            for number in range(added[-1], added[-1] + count):
                writer.add(KEY, record(number + 1))
            added.append(added[-1] + count)
            writer.tick()
            assert len(writer.folder.table("tests", ["index"])) >= added[-3]


def test_quick_run_writes_only_full_files(tmp_path):
    with ResultsWriter(tmp_path, manifest()) as writer:
        for number in range(1, 421):
            writer.add(KEY, record(number))
            if number % 60 == 0:
                writer.tick()
                assert len(writer.folder.table("tests", ["index"])) == number // 100 * 100


def test_pandas_sees_each_test_once_while_files_are_replaced(tmp_path):
    writer = ResultsWriter(tmp_path, manifest())

    def write():
        for number in range(1, 331):
            writer.add(KEY, record(number))
            writer.flush()

    thread = threading.Thread(target=write)
    thread.start()
    seen = []
    while thread.is_alive():
        indexes = pd.read_parquet(tmp_path / "tests")["index"].tolist()
        assert indexes == list(range(1, len(indexes) + 1))
        seen.append(len(indexes))

    assert len(set(seen)) > 3


def test_rows_that_a_crash_left_ahead_of_their_tests_are_dropped(tmp_path):
    planned, tests_file = manifest(), tmp_path / layout.range_file("tests", KEY, 1)
    with ResultsWriter(tmp_path, planned) as writer:
        for number in range(1, 10):
            writer.add(KEY, record(number))
            if number == 4:
                writer.flush()
                committed = tests_file.read_bytes()
    tests_file.write_bytes(committed)

    with ResultsWriter(tmp_path, planned) as writer:
        writer.run(KEY).reopen()

    assert pd.read_parquet(tmp_path / "obes")["index"].tolist() == [3]
    assert pd.read_parquet(tmp_path / "traces")["index"].tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("keep", "status", "kept"),
    [("failures", "done", [3, 6]), ("none", "crashed", []), ("none", "cancelled", [1, 2, 3, 4, 6])],
)
def test_traces_are_thinned_only_once_a_run_is_finished(tmp_path, keep, status, kept):
    with ResultsWriter(tmp_path, manifest(keep_traces=keep)) as writer:
        for number in range(1, 7):
            writer.add(KEY, record(number))
        writer.end_run(KEY, RunRecord(status))

    assert pd.read_parquet(tmp_path / "traces")["index"].tolist() == kept


def test_tool_names_stay_text_and_inside_the_folder(tmp_path):
    names = ["../../up", "a=b", "A/b", "a/B", "_hidden", ".", "日本語", "<script>"]
    with ResultsWriter(tmp_path / "out", manifest(*names)) as writer:
        for name in names:
            writer.add(KEY._replace(tool=name), record(1))

    assert sorted(pd.read_parquet(tmp_path / "out" / "tests").tool) == sorted(names)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len({name.lower() for name in Store(tmp_path / "out").names("tests")}) == len(names) + 1


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")

    with pytest.raises(InputError, match="not an empty folder"):
        ResultsWriter(tmp_path, manifest())

    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]


def test_live_writer_blocks_a_second_and_a_dead_one_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr(lock, "_PATIENCE_S", 0.1)
    planned = manifest()
    code = (
        "import json, sys; from farm.driving.results.writer import ResultsWriter;"
        "w = ResultsWriter(sys.argv[1], json.loads(sys.argv[2])); print(flush=True); input()"
    )
    command = [sys.executable, "-c", code, tmp_path, json.dumps(planned)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(InputError, match="another process is writing"):
            ResultsWriter(tmp_path, planned)
        holder.kill()

    with ResultsWriter(tmp_path, planned) as writer:
        assert writer.run(KEY).totals.tests == 0


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format_version": 99}', "Upgrade"), ("{", "damaged"), ("[]", "damaged")]
)
def test_unreadable_manifest_is_named(tmp_path, text, cause):
    (tmp_path / "manifest.json").write_text(text)

    with pytest.raises(InputError, match=f"manifest.json.*{cause}"):
        ResultsFolder.open(tmp_path)
