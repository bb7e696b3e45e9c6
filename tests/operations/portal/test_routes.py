"""Every route, for every role."""

import io
import json
import re
import subprocess
import zipfile
from pathlib import Path

import pytest
from fastapi import HTTPException

from farm.core.errors import FarmError, InputError
from farm.driving.campaign.loading import load_campaign
from farm.engine.results.runs import RunRecord
from farm.operations.portal.access import RateLimit
from farm.operations.service.client import Client
from farm.operations.service.people import Person
from farm.operations.web import Tls
from tests.operations.monitoring.pretend import KEY
from tests.operations.portal.conftest import FARM_TOKEN, job_of
from tests.support.farms import farm_here

GENERATOR = b"def search(run): ...\n"
ANYBODY, OWNER, OPERATOR = "anybody", "owner", "operator"
ROUTES = {
    "GET /status.json": ANYBODY,
    "GET /jobs": ANYBODY,
    "GET /me": ANYBODY,
    "GET /setups": ANYBODY,
    "GET /competitions": ANYBODY,
    "POST /jobs": ANYBODY,
    "POST /jobs/upload?filename=mine.py": ANYBODY,
    "GET /job?job={job}": OWNER,
    "GET /job/log?job={job}": OWNER,
    "GET /job/results?job={job}": OWNER,
    "GET /job/report?job={job}": OWNER,
    "POST /job/link?job={job}": OWNER,
    "POST /job/cancel?job={job}": OWNER,
    "POST /pause?job={job}": OWNER,
    "POST /job/choose?job={job}": OWNER,
    "GET /competitions/report?name=old": ANYBODY,
    "POST /competitions/link?name=old": ANYBODY,
    "GET /competitions/results?name=old": OPERATOR,
    "GET /owners": OPERATOR,
    "POST /drain?node=n1": OPERATOR,
    "POST /competitions?name={who}&setup=demo": OPERATOR,
    "POST /competitions/deadline?name=cup&deadline=2999-01-01T00:00Z": OPERATOR,
    "POST /competitions/close?name=cup": OPERATOR,
}


def with_results(port, job):
    folder = Path(port.farm.store.find(job).plan().location)
    folder.mkdir()
    for name in ("manifest.json", "report.html"):
        (folder / name).write_text("secret")
    return job


def test_the_table_of_routes_is_complete(port):
    _, description = port.call("nobody", "/openapi.json")

    served = {
        f"{method.upper()} {path}" for path, methods in description["paths"].items() for method in methods
    }
    assert served == {route.partition("?")[0] for route in ROUTES}


def test_every_route_answers_each_role_as_it_should(port):
    port.app.state.access.refusals = RateLimit("1000 per minute")
    for name in ("cup", "old"):
        port.farm.competitions.open(name, load_campaign("demo"))
    port.farm.close("old")
    port.farm.tend()
    port.farm.store.find(with_results(port, port.farm.store.records()[0]["id"])).update(status="done")
    job = with_results(port, port.submit("ann", query="?competition=cup"))
    for route, allowed in ROUTES.items():
        port.farm.store.find(job).update(status="done" if "choose" in route else "running")
        method, target = route.split()
        body = None if method == "GET" else {"POST /jobs": job_of()}.get(route, GENERATOR)
        expected = dict.fromkeys(["nobody", "guesser", "gone"], 401)
        expected["bob"] = {ANYBODY: 200, OWNER: 404, OPERATOR: 403}[allowed]
        expected |= {"ann": 403 if allowed == OPERATOR else 200, "ops": 200, "farm": 200}
        for who, status in expected.items():
            before = len(port.farm.controls.calls), port.farm.store.records()
            assert port.call(who, target.format(job=job, who=who), body)[0] == status, (route, who)
            assert status == 200 or (len(port.farm.controls.calls), port.farm.store.records()) == before


def test_an_author_learns_nothing_of_anothers_job(port):
    theirs, own = port.submit("ann"), port.submit("bob")
    port.farm.controls.pretend.test("fail", job=theirs)
    port.farm.controls.pretend.monitor.error("a secret", theirs)

    for target in ("/status.json", "/jobs", "/me", "/competitions"):
        assert theirs not in json.dumps(port.call("bob", target))
    assert [job["id"] for job in port.call("bob", "/status.json")[1]["jobs"]] == [own]
    assert "a secret" in json.dumps(port.call("ops", "/status.json"))
    assert port.call("bob", "/pause", b"")[1] == {"id": own}
    assert (
        port.call("bob", f"/job?job={theirs}")[1]["error"].replace(theirs, "0")
        == port.call("bob", "/job?job=0")[1]["error"]
    )


def test_an_author_cannot_lift_an_operators_pause(port):
    job = port.submit("ann")
    port.call("ops", f"/pause?job={job}", b"")

    assert [port.call("ann", f"/pause?job={job}{undo}", b"")[0] for undo in ("", "&undo=True")] == [403, 403]
    assert port.call("ops", f"/pause?job={job}&undo=True", b"")[0] == 200
    assert port.farm.controls.calls == [("pause", job, True), ("pause", job, False)]


def test_a_link_needs_no_token_and_dies_with_its_makers(port):
    job = with_results(port, port.submit("ann"))
    link = "/" + port.call("ann", f"/job/link?job={job}", b"")[1]["url"]

    assert port.call("nobody", link) == (200, b"secret")
    assert port.call("nobody", link + "x")[0] == 404
    port.farm.people.revoke("ann")
    assert port.call("nobody", link)[0] == 401


def test_quotas_count_jobs_under_way_and_the_budget_that_was_used(port):
    port.add("cy", budget="100 tests", jobs=1)
    job = port.farm.store.find(port.submit("cy", job_of("80 tests")))

    assert "1 job at a time" in port.call("cy", "/jobs", job_of())[1]["error"]
    job.update(status="cancelled", last_seen={"progress": 0.5})
    assert "110 tests together" in port.call("cy", "/jobs", job_of("70 tests"))[1]["error"]
    port.submit("cy", job_of("60 tests"))
    assert [port.call("cy", "/me")[1][key] for key in ("used_s", "booked_s")] == [40 * 48, 60 * 48]


def test_runs_that_crashed_before_any_test_cost_nothing(port):
    job, pretend = port.farm.store.find(port.submit("ann", job_of("100 tests"))), port.farm.controls.pretend
    pretend.monitor.run_ended(job.id, KEY, RunRecord("crashed"))
    job.update(status="done", last_seen=pretend.job())

    assert port.call("ann", "/me")[1]["used_s"] == 0


def test_jobs_are_searched_and_paged(port, tmp_path):
    first = port.farm.store.find(port.submit("ann", job_of(name="Needle")))
    for number in range(60):
        (port.farm.store.path / str(number)).mkdir()
        port.farm.store.add(str(number), first.plan(), Person("bob", "author"), 2e9 + number, status="done")
    first.update(status="failed")
    (tmp_path / "token").write_text(FARM_TOKEN)
    there = ["--address", port.url, "--token-file", tmp_path / "token"]

    assert "11 older jobs: add --page 2" in farm_here("status", *there)
    assert [line.split()[0] for line in farm_here("status", "--page", 2, *there).splitlines()] == [
        first.id,
        *"0123456789",
    ]
    assert farm_here("status", "--search", "needle ANN", *there).split() == [first.id, "Needle", "failed"]
    assert port.call("bob", "/jobs?search=ann")[1] == {"submitted": [], "older": 0}


def rewritten(**changes):
    """A submission whose campaign has these keys, without the files that they name."""
    with zipfile.ZipFile(io.BytesIO(job_of())) as archive:
        index = json.loads(archive.read("submission.json"))
    index["campaign"] = changes
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("submission.json", json.dumps(index))
    return packed.getvalue()


def test_an_authors_job_can_name_no_file_or_server_of_the_farms(port, tmp_path):
    (roads := tmp_path / "roads.json").write_text("[[10, 10], [90, 90]]")
    (code := tmp_path / "code.py").write_bytes(GENERATOR)
    campaigns = [
        {"tools": {"t": {"generator": "replay", "params": {"path": str(roads)}}}},
        {"tools": {"t": "../../../../code.py:search"}},
        {"tools": {"t": {"generator": "random", "root": str(tmp_path)}}},
        {"tools": {"t": "random"}, "setups": {"s": {"agent": f"{code}:search"}}},
        {"track": "regression", "source": str(roads)},
        {"track": "regression", "source": "own.json", "tools": {"t": port.url.removeprefix("http://")}},
    ]

    for campaign in campaigns:
        assert "an author's job may" in port.call("ann", "/jobs", rewritten(**campaign))[1]["error"], campaign
    assert port.call("ops", "/jobs", rewritten(**campaigns[0]))[0] == 200


def test_an_upload_is_a_file_or_a_zip_and_nothing_beside_it(port):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        archive.writestr("pkg/main.py", GENERATOR)
        archive.writestr("pkg/helper.py", "")
    upload = "/jobs/upload?setup=sbst21&budget=7+tests&filename=My+Tool.zip&entry="

    assert "pkg/helper.py, pkg/main.py" in port.call("ann", upload + "search", zipped.getvalue())[1]["error"]
    assert port.call("ann", f"{upload}{__file__}:job_of", zipped.getvalue())[0] == 400
    job = port.call("ann", upload + "main.py:search", zipped.getvalue())[1]["id"]
    campaign = port.farm.store.find(job).plan().campaign
    assert (list(campaign.tools), str(campaign.setups["sbst21"].budget)) == (["My_Tool"], "7 tests")


@pytest.mark.parametrize("top", ["", "My tool/", "outer/inner/"])
def test_a_zip_reads_alike_however_it_was_made(port, top):
    with zipfile.ZipFile(zipped := io.BytesIO(), "w") as archive:
        for name, content in {"mine.py": GENERATOR, "Requirements.txt": b"# none\n"}.items():
            archive.writestr(top + name, content)
            archive.writestr(f"__MACOSX/{top}._{name}", b"\0\5\26\7")
        for name in (".DS_Store", f"{top}._mine.py", f"{top}venv/pyvenv.cfg", f"{top}venv/site.py"):
            archive.writestr(name, b"")

    job = port.call("ann", "/jobs/upload?filename=mine.zip", zipped.getvalue())[1]["id"]

    tool = port.farm.store.find(job).plan().campaign.tools["mine"]
    assert Path(tool.pip) == Path(tool.root, "Requirements.txt")


@pytest.mark.parametrize(
    ("query", "content", "words"),
    [
        ("", b"def search(run:", "mine.py, line 1"),
        ("&entry=absent", GENERATOR, "absent"),
        ("&budget=lots", GENERATOR, "'lots' is not a budget"),
        ("&budget=900+tests", GENERATOR, "lower budget"),
        ("&setup=java-demo", GENERATOR, "one file called runtool"),
    ],
)
def test_a_refusal_names_neither_a_flag_nor_a_folder_of_the_farms(port, query, content, words):
    port.add("cy", budget="200 tests")

    error = port.call("cy", f"/jobs/upload?filename=mine.py{query}", content)[1]["error"]

    assert words in error and not re.search(r"--|command line|/", error)


def test_a_competition_fixes_the_setups_and_ranks_each_authors_latest_entry(port):
    rules = job_of("9 tests", seed=5)
    port.call("ops", "/competitions?name=cup", rules)
    for who, coverage in (("ann", 9.0), ("bob", 4.0), ("ann", 2.0)):
        job = port.farm.store.find(port.submit(who, job_of("1000 tests"), "?competition=cup"))
        job.update(status="done", scores={"s": {"coverage": coverage}})
    port.submit("bob", query="?competition=cup")
    port.call("ops", "/competitions/close?name=cup", b"")

    (cup,) = port.call("bob", "/competitions")[1]["competitions"]
    assert [
        (row["rank"], row["owner"], row["coverage"], row["newer_under_way"]) for row in cup["leaderboard"]
    ] == [
        (1, "bob", 4, True),
        (2, "ann", 2, False),
    ]
    assert (job.plan().campaign.seed, str(job.plan().campaign.setups["s"].budget)) == (5, "9 tests")
    assert "closed" in port.call("ann", "/jobs?competition=cup", job_of())[1]["error"]


def test_size_and_rate_are_limited(open_port):
    port = open_port(max_upload_bytes=100)
    port.add("ann")
    port.app.state.access.requests = RateLimit("3 per day")

    assert port.call("ann", "/jobs", job_of())[0] == 413
    assert [port.call("ann", "/me")[0] for _ in range(3)] == [200, 200, 429]
    assert port.call("farm", "/me")[0] == 200


def test_an_allowance_comes_back_with_time(monkeypatch):
    now = 1000.0
    monkeypatch.setattr("time.time", lambda: now)
    limit = RateLimit("1 per 2 seconds")
    limit.spend("ann")
    with pytest.raises(HTTPException, match="again in 3 s"):
        limit.spend("ann")
    limit.spend("bob")
    now = 1002.1
    limit.spend("ann")


def test_tokens_are_printed_once_kept_hashed_and_revoked_on_a_running_farm(port, tmp_path):
    state = ["--state", tmp_path / "state"]
    token = farm_here("token", "add", "dee", "--budget", "2h", *state).strip()

    assert Client(port.url, token).get("/me")["name"] == "dee"
    assert token[8:].encode() not in (tmp_path / "state" / "farm.sqlite").read_bytes()
    with pytest.raises(InputError, match="has a token already"):
        farm_here("token", "add", "Dee", *state)
    farm_here("token", "revoke", "dee", *state)
    assert "dee  author  2h  revoked" in farm_here("token", "list", *state)
    with pytest.raises(InputError, match="token is missing or wrong"):
        Client(port.url, token).post("/drain", node="n1")


def test_tls(open_port, program, tmp_path, monkeypatch):
    tls = Tls(tmp_path / "cert.pem", tmp_path / "key.pem")
    with pytest.raises(InputError, match="no certificate"):
        open_port(tls)
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=farm"
    request += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [program("openssl"), *request.split(), "-out", tls.certificate, "-keyout", tls.key], check=True
    )
    client = Client(open_port(tls).url, FARM_TOKEN)

    with pytest.raises(FarmError, match="CERTIFICATE_VERIFY_FAILED"):
        client.get("/me")
    monkeypatch.setenv("SSL_CERT_FILE", str(tls.certificate))
    assert client.get("/me")["role"] == "operator"


def test_the_openapi_page_works_offline(port, page):
    page.goto(f"{port.url}/docs")

    page.get_by_text("/job/cancel").first.wait_for()


@pytest.mark.parametrize(("token", "reason"), [("wrong", "token is missing"), (FARM_TOKEN, "at most")])
def test_an_upload_that_is_refused_midway_gets_its_reason(open_port, token, reason):
    with pytest.raises(InputError, match=reason):
        Client(open_port(max_upload_bytes=100).url, token).post("/jobs", bytes(30_000_000))
