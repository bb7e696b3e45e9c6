"""What a farm with a sandbox takes from an author."""

import io
import json
import zipfile
from contextlib import nullcontext

import pytest

from farm.core.errors import InputError
from farm.core.interpreters.packages import require_plain
from farm.driving.campaign.loading import load_campaign, simulator_from_flag
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.operations.service.database import Database
from farm.operations.service.intake import FarmSettings, Intake
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import Person
from farm.operations.service.submission import pack
from tests.regression.roads import random_cases, write_cases
from tests.support.farms import SLOW_SIMULATOR

ANN = Person("ann", "author")


class Blind(BuiltinSpec):
    def abilities(self):
        return super().abilities() - {"camera"}


@pytest.fixture
def intake(tmp_path, program):
    program("bwrap")
    return Intake(JobStore(Database(tmp_path / "state")), FarmSettings([Blind()]))


def job_of(campaign, **files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(
            "submission.json",
            json.dumps({"campaign": campaign, "simulator": {}, "setup_simulators": {}, "folders": []}),
        )
        for name, text in ({"m.py": "def search(run): pass"} | files).items():
            archive.writestr(f"0/{name}", text)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("tool", "agent", "message"),
    [
        ({"python": "python3"}, None, "tools.t.*not `python`"),
        ({"gpus": 1}, None, "no GPU"),
        ({"memory": "5GB"}, None, "tools.t: .* at most 4.0 GiB of memory and 2 cores"),
        ({"cpus": 2.5}, None, "tools.t: .* at most"),
        ({"pip": ["-r SECRET"]}, None, "without options"),
        ({"pip": "0/needs"}, None, "not among the job's files"),
        ({}, {"python": "python3"}, "setups.s.*not `python`"),
        ({}, {"pip": "0/needs"}, "not among the job's files"),
        ({}, {"params": {"weights": "SECRET"}}, "only the files that it brings"),
    ],
)
def test_what_the_sandbox_cannot_give_is_refused(intake, tmp_path, tool, agent, message):
    (secret := tmp_path / "secret").write_text("private words")
    setup = {} if agent is None else {"agent": {"kind": "0/m.py:search"} | agent}
    campaign = {"tools": {"t": {"generator": "0/m.py:search"} | tool}, "setups": {"s": setup}}
    campaign = json.loads(json.dumps(campaign).replace("SECRET", str(secret)))

    with pytest.raises(InputError, match=message) as refusal:
        intake.accept(job_of(campaign, needs=f"-r {secret}"), ANN)

    assert "private words" not in str(refusal.value)
    assert list((tmp_path / "state" / "jobs").iterdir()) == []


@pytest.mark.parametrize(
    "line", ["./own", "a @ file:///a", "a-1.tar.gz", "-e a", "a --pre", "a\n--pre", "a==${B}"]
)
def test_pip_takes_only_packages_of_the_index(line):
    require_plain(["scikit-learn", "a[b,c] >=1.2, <2.*", "a==1; python_version < '3.12'"])
    with pytest.raises(InputError, match="without options"):
        require_plain([line])


@pytest.mark.parametrize(
    ("campaign", "message"),
    [
        ({"Track": "Regression", "source": "0"}, "an author's tests come as files"),
        ({"track": "java", "Subjects": "../list"}, "names its subjects itself"),
        ({"track": "java", "subjects": {}, "Benchmarks-List": "../list"}, "names its subjects itself"),
        ({"track": "java", "subjects": {"s": {"classpath": "..", "classes": "A"}}}, "files that it brings"),
    ],
)
def test_other_tracks_have_no_file_read_that_the_job_did_not_bring(intake, campaign, message):
    with pytest.raises(InputError, match=message):
        intake.accept(job_of(campaign | {"tools": {"t": "random"}}), ANN)


def test_an_author_cannot_raise_the_limits_on_any_track_but_an_operator_can(intake, tmp_path):
    write_cases(tmp_path / "tests.jsonl", random_cases(20))
    files = {"tests.jsonl": (tmp_path / "tests.jsonl").read_text()}
    java = {"track": "java", "subjects": {"s": {"classpath": "0", "classes": "A"}}, "tools": {"t": "random"}}
    server = {"program": "0/m.py", "memory": "5GB"}
    generator = {"generator": "0/m.py:search", "memory": "4GiB", "cpus": 2}
    greedy = {
        "setups.s": java | {"setups": {"s": {"cores": 3}}},
        "tools.t": {"track": "regression", "source": "0/tests.jsonl", "tools": {"t": server}},
        "parallel_runs": {"tools": {"t": generator}, "parallel_runs": 17},
    }

    for place, campaign in greedy.items():
        with pytest.raises(InputError, match=f"^{place}: .* at most"):
            intake.accept(job_of(campaign, **files), ANN)
    modest = intake.accept(job_of({"tools": {"t": generator}, "parallel_runs": 16}), ANN)
    operators = intake.accept(job_of(greedy["parallel_runs"]), Person("ops", "operator"))

    assert [job.plan().campaign.parallel_runs for job in (modest, operators)] == [16, 17]


def test_no_code_of_an_author_runs_at_intake(intake, tmp_path):
    source = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef search(run): pass"
    job = job_of(
        {"tools": {"t": "0/m.py:search"}, "setups": {"s": {"agent": "0/m.py:search"}}}, **{"m.py": source}
    )

    plan = intake.accept(job, ANN).plan()

    assert not (tmp_path / "ran").exists()
    assert plan.campaign.setups["s"].agent_options.python is None


@pytest.mark.parametrize(
    "bwrap", [None, "#!/bin/sh\necho no namespaces >&2; exit 1"], ids=["missing", "broken"]
)
def test_without_a_sandbox_only_operators_are_served(intake, tmp_path, monkeypatch, bwrap):
    job = pack(load_campaign({"tools": {"r": "random"}}))
    monkeypatch.setenv("PATH", str(tmp_path))
    if bwrap:
        (tmp_path / "bwrap").write_text(bwrap)
        (tmp_path / "bwrap").chmod(0o755)

    with pytest.raises(InputError, match=r"has no sandbox.*--no-sandbox"):
        intake.accept(job, ANN)
    assert intake.accept(job, Person("ops", "operator")).record()["status"] == "queued"


def test_an_authors_job_runs_on_the_operators_own_simulator_but_cannot_use_its_file(tmp_path, write, program):
    program("bwrap")
    file = write({"slow.py": SLOW_SIMULATOR + "def search(run): pass"}) / "slow.py"
    offered = simulator_from_flag(f"{file}:Slow")
    intake = Intake(JobStore(Database(tmp_path / "state")), FarmSettings([offered]))

    job = intake.accept(job_of({"tools": {"t": "0/m.py:search"}}), ANN)

    assert job.plan().campaign.simulator.kind == offered.kind
    with pytest.raises(InputError, match="only the files that it brings"):
        intake.accept(job_of({"tools": {"t": f"{file}:search"}}), ANN)


@pytest.mark.parametrize(("each", "fits"), [(300_000, True), (400_000, False)])
def test_the_upload_limit_holds_for_all_that_a_job_unpacks_to(tmp_path, write, each, fits):
    files = {"m.py": "def search(run): pass", "table": "0" * each}
    job = pack(load_campaign({"tools": {name: f"{write(files, name)}/m.py:search" for name in "abc"}}))
    store = JobStore(Database(tmp_path / "state"))
    intake = Intake(store, FarmSettings([BuiltinSpec()], max_upload_bytes=2**20))

    with nullcontext() if fits else pytest.raises(InputError, match="more than 1 MB"):
        intake.accept(job)

    assert len(job) < 20_000
    assert len(list((tmp_path / "state").rglob("table"))) == 3 * fits
