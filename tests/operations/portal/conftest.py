"""A standing farm's real control port and database, in front of a pretend pool."""

import json
from contextlib import ExitStack
from functools import partial
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from farm.driving.campaign.loading import load_campaign
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.operations.portal.app import standing_app
from farm.operations.portal.server import ControlServer
from farm.operations.portal.standing import StandingFarm
from farm.operations.service.database import Database
from farm.operations.service.intake import FarmSettings
from farm.operations.service.jobs import JobStore
from farm.operations.service.people import Person
from farm.operations.service.submission import pack
from tests.operations.monitoring.pretend import PretendFarm

FARM_TOKEN = "a-token-of-ample-length"


def job_of(budget="5 tests", **more):
    return pack(load_campaign({"tools": {"r": "random"}, "setups": {"s": {"budget": budget}}} | more))


class Controls:
    def __init__(self):
        self.pretend, self.calls = PretendFarm(), []
        self.status = self.pretend.monitor.status
        for name in ("drain", "pause", "cancel"):
            setattr(self, name, lambda *given, name=name: self.calls.append((name, *given)))

    def take(self, job):
        self.pretend.open(job.id)


class Port:
    def __init__(self, stack, folder, tls=None, **settings):
        settings = FarmSettings([BuiltinSpec()], **{"sandbox": False} | settings)
        self.farm = StandingFarm(settings, JobStore(Database(folder)), Controls())
        self.app = standing_app(self.farm, FARM_TOKEN)
        server = ControlServer("127.0.0.1", 0, FARM_TOKEN, tls)
        stack.enter_context(server.serving(lambda: self.app))
        self.url, self.tokens = server.url, {"farm": FARM_TOKEN, "nobody": "", "guesser": FARM_TOKEN[:-1]}

    def add(self, name, role="author", **quota):
        self.tokens[name] = self.farm.people.add(Person(name, role, **quota))

    def call(self, who, target, body=None):
        """The status, and the answer: parsed if it is JSON."""
        request = Request(self.url + target, body, {"Authorization": f"Bearer {self.tokens[who]}"})
        try:
            answer = build_opener(ProxyHandler({})).open(request, timeout=60)
        except HTTPError as error:
            answer = error
        with answer:
            content = answer.read()
        return answer.status, json.loads(content) if "json" in answer.headers["Content-Type"] else content

    def submit(self, who, body=None, query=""):
        status, answer = self.call(who, f"/jobs{query}", body or job_of())
        assert status == 200, answer
        return answer["id"]


@pytest.fixture
def open_port(tmp_path):
    with ExitStack() as stack:
        yield partial(Port, stack, tmp_path / "state")


@pytest.fixture
def port(open_port):
    port = open_port()
    for name, role in (("ann", "author"), ("bob", "author"), ("ops", "operator"), ("gone", "operator")):
        port.add(name, role)
    port.farm.people.revoke("gone")
    return port
