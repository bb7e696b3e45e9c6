"""Results in object storage, shards, and a tool in an environment of its own."""

import os
import re
import socket
import subprocess
import zipfile

import pytest

import farm
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.engine.results import lock
from tests.support.farms import count_stored, farm_here, stored_tests, wait_until, write_campaign

pytestmark = pytest.mark.usefixtures("ray_cluster")


@pytest.fixture
def bucket(program, tmp_path, monkeypatch):
    """A bucket on a real S3 server."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "s3" / "bucket").mkdir(parents=True)
    settings = {"MINIO_ROOT_USER": "tester", "MINIO_ROOT_PASSWORD": "test-secret", "MINIO_BROWSER": "off"}
    settings |= {"MINIO_UPDATE": "off", "HOME": str(tmp_path)}
    command = [program("minio"), "server", "--address", f"127.0.0.1:{port}", tmp_path / "s3"]
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "tester")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with (tmp_path / "s3.log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | settings, stdout=log, stderr=log)
    try:
        wait_until(lambda: "API:" in (tmp_path / "s3.log").read_text())
        yield "s3://bucket"
    finally:
        server.kill()
        server.wait()


def test_results_go_to_s3_which_one_writer_holds_at_a_time(tmp_path, bucket, undisturbed, monkeypatch):
    monkeypatch.setattr(lock, "_PATIENCE_S", 0.1)

    results = farm.run(write_campaign(tmp_path, seconds=0), f"{bucket}/trial", quiet=True)

    folder = ResultsFolder.open(f"{bucket}/trial")
    assert results.tests.duration_s.tolist() == [test["duration_s"] for test in undisturbed]
    assert {"manifest.json", "report.html"} <= set(folder.store.names())
    with (
        ResultsWriter(folder.location, folder.manifest),
        pytest.raises(farm.InputError, match="another process"),
    ):
        ResultsWriter(folder.location, folder.manifest)
    with pytest.raises(farm.InputError, match="already exists"):
        farm.run(write_campaign(tmp_path), f"{bucket}/trial")


def test_shards_merge_into_the_unsharded_campaign_even_if_one_has_no_run(tmp_path, undisturbed):
    campaign, shards = write_campaign(tmp_path, seconds=0, instances=1), [tmp_path / n for n in "213"]
    for shard in shards:
        farm_here("run", campaign, "--shard", f"{shard.name}/3", "--out", shard)

    table = farm_here("merge", *shards, "--out", tmp_path / "all")

    assert [count_stored(shard) for shard in shards] == [24, 24, 0]
    assert stored_tests(tmp_path / "all") == undisturbed
    assert re.search(r"adaptive +plain +2/2 +48 +12", table)


def test_tool_gets_its_own_packages_and_no_other_tool_does(tmp_path):
    wheel = tmp_path / "own_bend-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("own_bend.py", "HEIGHT = 47")
        archive.writestr(
            "own_bend-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: own-bend\nVersion: 1.0\n"
        )
        archive.writestr("own_bend-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("own_bend-1.0.dist-info/RECORD", "")
    (tmp_path / "requirements.txt").write_text(f"# the tool's own\n--no-index\n{wheel}\n")
    source = "import own_bend\ndef search(run): run.execute([(10, 10), (60, own_bend.HEIGHT), (150, 90)])"
    (tmp_path / "tool.py").write_text(source)
    tools = {"with": {"generator": "tool.py:search", "pip": "requirements.txt"}, "without": "tool.py:search"}

    results = farm.run(write_campaign(tmp_path, repetitions=1, tools=tools), tmp_path / "out", quiet=True)

    runs = results.runs.set_index("tool")
    assert runs.status.to_dict() == {"with": "done", "without": "crashed"}, runs.error["with"]
    assert "own_bend" in runs.error["without"]
    assert results.tests.road_points[0][1][1] == 47


def test_tool_whose_packages_cannot_be_installed_says_why_and_holds_no_other_up(tmp_path):
    (tmp_path / "tool.py").write_text("def search(run): run.execute([(10, 10), (60, 40), (150, 90)])")
    broken = {"generator": "tool.py:search", "pip": ["--no-index", "no-such-bend"]}
    campaign = write_campaign(tmp_path, repetitions=1, tools={"broken": broken, "sound": "tool.py:search"})

    runs = farm.run(campaign, tmp_path / "out", quiet=True).runs.set_index("tool")

    assert runs.status.to_dict() == {"broken": "crashed", "sound": "done"}
    assert "could not be installed" in runs.error["broken"]
    assert "no-such-bend" in runs.error["broken"]
