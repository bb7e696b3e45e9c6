"""A standing farm's jobs end even while Ray's Jobs API is down."""

import os
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest

from farm.operations.service.jobs import JobFolder
from farm_actors.launch import job_launcher


@pytest.fixture
def farm(tmp_path, monkeypatch):
    api, job = Mock(), JobFolder(tmp_path / "job")
    api.get_job_status.side_effect = api.get_job_info.side_effect = ConnectionError("refused")
    monkeypatch.setattr(job_launcher, "JobSubmissionClient", lambda address: api)
    monkeypatch.setattr(job_launcher.ray, "get_runtime_context", lambda: SimpleNamespace(gcs_address="none"))
    monkeypatch.setattr(job_launcher, "nodes", Mock(on=lambda node: {"label_selector": {}}))
    monkeypatch.setattr(job_launcher, "_ASK_RAY_EVERY_S", -1)
    monkeypatch.setattr(job_launcher, "API_PATIENCE_S", 0)
    monkeypatch.setattr(job_launcher.time, "sleep", lambda seconds: None)
    monkeypatch.setattr(job_launcher, "pools_of", lambda campaign, simulators: {})
    monkeypatch.setattr(job, "plan", Mock())
    launcher = job_launcher.JobLauncher(Mock(all=list), Mock(max_share=1), Mock(id="farm"))
    job.write("job", {"campaign": "trial", "status": "queued"})
    launcher.take(job)
    return SimpleNamespace(api=api, job=job, tend=launcher.tend)


def begin_driver(farm, started_at):
    farm.tend()
    submission = {"submission": farm.job.read()["submission"]}
    farm.job.write("driver", submission | {"pid": os.getpid(), "started_at": started_at})
    farm.tend()
    return submission


def test_job_goes_on_and_its_end_is_noticed(farm):
    submission = begin_driver(farm, psutil.Process().create_time())
    assert farm.job.read()["status"] == "running"

    farm.job.write("end", submission | {"status": "done", "error": None})
    farm.tend()

    assert farm.job.read()["status"] == "done"


def test_driver_that_keeps_dying_fails_its_job(farm):
    for _ in range(3):
        begin_driver(farm, started_at=0)

    assert "lost 3 times" in farm.job.read()["error"]


def test_job_that_cannot_be_started_fails(farm):
    farm.api.submit_job.side_effect = RuntimeError("500")

    farm.tend()

    assert farm.job.read()["error"].endswith("Ray's Jobs API fails: 500")
