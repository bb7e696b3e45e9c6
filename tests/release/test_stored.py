"""The second promise: what the release stored opens whole, and what it left unfinished can be finished."""

import io
import zipfile
from contextlib import suppress

import pytest

import farm
from farm.driving.results.folder import ResultsFolder
from farm.engine.planning.resuming import plan_resume
from tests.release.standing_farm import serving, wait_until
from tests.release.stored import APEX, LATEST, RELEASES, digests, folder_of, recorded, restore, statements
from tests.support.farms import farm_here


def test_finished_folder_opens_with_its_tests_obes_traces_and_seed(tmp_path):
    location = restore("finished", tmp_path)
    folder, results = ResultsFolder.open(location), farm.Results(location)
    (key,) = folder.runs()

    # The release's columns keep their places; later ones follow them.
    assert results.summary.iloc[0, :8].tolist() == ["frenetic", "tight", 1, 1, 4, 0, 0, 4]
    assert results.summary["rank"].tolist() == [1]
    assert results.tests.max_oob.tolist() == pytest.approx([0.303088, 0.308305, 0.301904, 0.318857], abs=1e-6)
    assert folder.trace(key, 4).t[-1] == 16.75
    assert folder.campaign.seed_of(key) == results.runs.seed[0]


def test_the_latest_releases_finished_folder_opens_whole(tmp_path):
    location = restore("finished", tmp_path, LATEST)
    folder = ResultsFolder.open(location)

    assert digests(location) == recorded("undisturbed", LATEST)
    assert folder.damage(thorough=True) == []
    assert len(folder.trace(folder.runs()[0], 1)) > 0


@pytest.mark.parametrize("release", RELEASES)
def test_interrupted_folder_resumes_to_the_tests_of_the_releases_undisturbed_run(
    ray_cluster, tmp_path, release
):
    location = restore("interrupted", tmp_path, release)
    before = farm.Results(location).tests

    farm_here("resume", location)

    results = farm.Results(location)
    assert len(before) == 3
    assert digests(location) == recorded("undisturbed", release)
    assert results.runs.status.tolist() == ["done"]
    assert results.tests.sort_values("index")[before.columns][:3].astype(str).equals(before.astype(str))
    assert not (location / "superseded").exists()


def test_redoing_the_releases_apex_runs_the_current_one(ray_cluster, tmp_path):
    location = restore("apex", tmp_path)
    before = digests(location)

    farm_here("resume", location, "--redo", "apex")

    assert before != digests(location) == digests(farm.run(APEX, tmp_path / "new", quiet=True).location)
    assert (
        ResultsFolder.open(location).manifest["sources"]["apex"]
        == recorded("generators", LATEST)["sources"]["apex"]
    )


def test_an_unfinished_campaign_of_the_first_apex_opens_and_says_how_to_go_on(tmp_path):
    folder = ResultsFolder.open(restore("apex", tmp_path))
    next(tmp_path.glob("apex/runs/apex*")).unlink()

    assert len(farm.Results(folder.location).tests) == 9
    with pytest.raises(farm.InputError, match=r"resume with the release that began.* or give --redo apex"):
        plan_resume(folder, folder.campaign, [])


@pytest.mark.starts_ray
@pytest.mark.parametrize("release", RELEASES)
def test_standing_farm_takes_over_the_releases_state_and_answers_its_client(tmp_path, release):
    finished, unfinished = recorded("jobs", release)["finished"], recorded("jobs", release)["unfinished"]
    submission, released = (folder_of(LATEST) / "submission.zip").read_bytes(), statements("http")
    (hold := tmp_path / "hold").touch()

    with serving(restore("state", tmp_path, release), hold) as served:
        assert [job["id"] for job in served.call("/jobs")["submitted"]] == [finished, unfinished]
        new = served.call("/jobs", submission)["id"]
        wait_until(lambda: served.call(f"/job?job={unfinished}").get("tools"))
        served.operate(unfinished)
        served.call(f"/job/cancel?job={finished}", b"")
        with suppress(AssertionError):  # Some metrics appear only with the first drive.
            wait_until(lambda: released <= served.look_around(unfinished), timeout=60)
        assert sorted(released - served.seen) == []

        hold.unlink()
        for job in (finished, unfinished, new):
            wait_until(lambda job=job: served.status_of(job) not in ("queued", "running"))
            assert served.status_of(job) == "done"
            with zipfile.ZipFile(io.BytesIO(served.read(f"{served.url}/job/results?job={job}"))) as results:
                results.extractall(tmp_path / job)
            assert digests(tmp_path / job) == recorded("undisturbed", release)
            assert not (tmp_path / job / "superseded").exists()
