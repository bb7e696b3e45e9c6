"""Our server against bytes written out by hand, and the evaluator against servers that misbehave."""

import itertools
import struct
import threading
from contextlib import closing

import grpc
import numpy as np
import pytest

from farm.core.errors import FarmError
from farm.regression.evaluation.entrants import Entrant, parse_entrants
from farm.regression.evaluation.splits import SplitPlan
from farm.regression.evaluation.standings import Standings
from farm.regression.evaluation.trial import Evaluation
from farm.regression.wire.client import RemoteTool
from farm.regression.wire.server import start_server
from tests.regression.roads import random_cases
from tests.regression.servers import field, raw_server


class Echo:
    """Selects what it learnt from, which shows what arrived."""

    def initialize(self, labelled):
        self.labelled = labelled

    def select(self, suite):
        return [f"{case.id} {case.failed} {case.points.tolist()}" for case in self.labelled]

    def prioritize(self, suite):
        return [case.id for case in reversed(suite)]


@pytest.fixture
def address():
    server, address = start_server("echo", Echo, port=0)
    yield address
    server.stop(None)


def point(number, x, y):
    return field(2, bytes([0x08, number, 0x15]) + struct.pack("<f", x) + b"\x1d" + struct.pack("<f", y))


def test_the_server_speaks_both_years_bytes_on_loopback(address):
    test = field(1, b"t") + point(1, 3, 4) + point(0, 1.5, 2)
    with grpc.insecure_channel(address) as channel:
        name = channel.unary_unary("/CompetitionTool/Name")(b"")
        ok = channel.stream_unary("/CompetitionTool/Initialize")(iter([field(1, test) + b"\x10\x01"]))
        selected = list(channel.stream_stream("/CompetitionTool/Select")(iter([test])))
        ordered = list(
            channel.stream_stream("/CompetitionTool/Prioritize")(iter([test, field(1, b"u"), test]))
        )

    assert address.startswith("127.0.0.1:")
    assert (name, ok) == (field(1, b"echo"), b"\x08\x01")
    assert selected == [field(1, b"t True [[1.5, 2.0], [3.0, 4.0]]")]
    assert ordered == [field(1, b"u"), field(1, b"t")]


def test_clients_keep_their_own_labels_and_a_newcomer_gets_the_latest(address):
    cases = random_cases(2)
    first, second, newcomer = clients = [RemoteTool(address, 30) for _ in range(3)]
    first.initialize(cases[:1])
    second.initialize(cases[1:])

    assert [client.select(cases)[0].split()[0] for client in (first, second, newcomer)] == [
        "0-0",
        "0-1",
        "0-1",
    ]
    for client in clients:
        client.close()


def test_a_taken_port_is_refused(address):
    with pytest.raises(FarmError, match="port is taken"):
        start_server("second", Echo, int(address.rpartition(":")[2]))


def test_a_server_is_named_by_its_reply_unless_that_name_is_taken(address):
    assert parse_entrants([address], 30) == [Entrant("echo", address)]
    assert parse_entrants([address, "echo=random"], 30)[0].name == f"echo ({address})"


def trial(address, timeout_s=30):
    cases, plan, entrant = random_cases(30), SplitPlan("tests", train_share=0.5), Entrant("it", address)
    split = plan.draw(cases, 1)
    return Evaluation("", "", cases, [entrant], plan, [split], timeout_s).trial(entrant, split)


@pytest.mark.parametrize(
    ("answer", "statuses"),
    [
        (lambda ids: ids, ["ok", "ok"]),
        (lambda ids: [], ["ok", "missing_ids"]),
        (lambda ids: ids[1:], ["ok", "missing_ids"]),
        (lambda ids: ["other", *ids[1:]], ["unknown_ids"] * 2),
        (lambda ids: [*ids, ids[0]], ["repeated_ids"] * 2),
        (itertools.cycle, ["repeated_ids"] * 2),
        (lambda ids: 1 / 0, ["crashed"] * 2),
    ],
)
def test_a_bad_answer_is_a_failed_call(answer, statuses):
    with raw_server(answer) as address:
        calls = trial(address)

    assert [call.status for call in calls] == statuses
    assert all(bool(call.error) != bool(call.metrics) for call in calls)


def test_a_hang_is_a_failed_call():
    released = threading.Event()
    with raw_server(lambda ids: released.wait(60) and ids, methods=["Select"]) as address:
        calls = trial(address, timeout_s=1)
        released.set()

    assert calls[0].status == "timeout"


def test_a_refusal_and_a_dead_server_fail_both_tracks():
    with raw_server(list, ok=False) as address:
        assert [call.status for call in trial(address)] == ["refused"] * 2
    assert [call.status for call in trial(address)] == ["unreachable"] * 2


def test_a_tool_of_one_year_is_absent_from_the_other_track():
    with raw_server(list, methods=["Select"]) as address:
        calls = trial(address)

    assert Standings(calls, "prioritize").absent == ["it"]
    assert Standings(calls, "select").summary()[0]["recall"] == 1


def test_points_arrive_in_single_precision(address):
    case = random_cases(1)[0]
    with closing(RemoteTool(address, 30)) as tool:
        tool.initialize([case])

        assert tool.select([case])[0].endswith(str(case.points.astype(np.float32).tolist()))
