"""Offers a tool as the competitions' `CompetitionTool` service."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import grpc

from farm.core.errors import FarmError
from farm.regression.case import Case, RegressionTool
from farm.regression.wire import schema

MAX_TESTS_PER_CALL = 200_000
_REMEMBERED_CLIENTS = 16


class _Service:
    """The interface has no sessions, so a connection stands for one.

    Evaluators that share a server thus keep their own labels. A connection that has sent none is answered
    from the latest, as a client that reconnects between calls expects.
    """

    def __init__(self, name: str, new_tool: Callable[[], RegressionTool], known: Sequence[Case]) -> None:
        self._name = name
        self._new_tool = new_tool
        self._known = known
        self._latest = self._trained([])
        self._by_client: dict[str, RegressionTool] = {}
        self._lock = threading.Lock()

    def name(self, _: Any, context: Any) -> Any:
        return schema.NameReply(name=self._name)

    def initialize(self, oracles: Iterator[Any], context: Any) -> Any:
        labelled = (schema.decode(oracle.testCase, oracle.hasFailed) for oracle in oracles)
        tool = self._trained(_receive(labelled, context))
        with self._lock:
            self._by_client.pop(context.peer(), None)
            self._latest = self._by_client[context.peer()] = tool
            if len(self._by_client) > _REMEMBERED_CLIENTS:
                del self._by_client[next(iter(self._by_client))]
        return schema.InitializationReply(ok=True)

    def select(self, tests: Iterator[Any], context: Any) -> Iterator[Any]:
        for test_id in self._tool_of(context).select(_suite(tests, context)):
            yield schema.SelectionReply(testId=test_id)

    def prioritize(self, tests: Iterator[Any], context: Any) -> Iterator[Any]:
        for test_id in self._tool_of(context).prioritize(_suite(tests, context)):
            yield schema.PrioritizationReply(testId=test_id)

    def _trained(self, labelled: Sequence[Case]) -> RegressionTool:
        tool = self._new_tool()
        tool.initialize([*self._known, *labelled])
        return tool

    def _tool_of(self, context: Any) -> RegressionTool:
        return self._by_client.get(context.peer(), self._latest)


def _receive(cases: Iterator[Case], context: Any) -> list[Case]:
    received = list(islice(cases, MAX_TESTS_PER_CALL + 1))
    if len(received) > MAX_TESTS_PER_CALL:
        context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, f"A call takes up to {MAX_TESTS_PER_CALL:,} tests.")
    return received


def _suite(tests: Iterator[Any], context: Any) -> list[Case]:
    return list({case.id: case for case in _receive(map(schema.decode, tests), context)}.values())


def _handlers(service: _Service) -> dict[str, Any]:
    def write(message: Any) -> bytes:
        return message.SerializeToString()

    read_test = schema.SDCTestCase.FromString
    return {
        "Name": grpc.unary_unary_rpc_method_handler(service.name, schema.Empty.FromString, write),
        "Initialize": grpc.stream_unary_rpc_method_handler(
            service.initialize, schema.Oracle.FromString, write
        ),
        "Select": grpc.stream_stream_rpc_method_handler(service.select, read_test, write),
        "Prioritize": grpc.stream_stream_rpc_method_handler(service.prioritize, read_test, write),
    }


def start_server(
    name: str,
    new_tool: Callable[[], RegressionTool],
    port: int,
    host: str = "127.0.0.1",
    known: Sequence[Case] = (),
) -> tuple[Any, str]:
    """Start serving; returns the `grpc.Server` and its address. Port 0 takes a free one.

    The tool learns from the `known` tests as well as from those that a client sends.
    """
    # By default gRPC shares a taken port, and two servers would then each get some of the calls.
    server = grpc.server(ThreadPoolExecutor(8), options=[("grpc.so_reuseport", 0)])
    host = f"[{host}]" if ":" in host and not host.startswith("[") else host
    try:
        port = server.add_insecure_port(f"{host}:{port}")
    except RuntimeError:
        raise FarmError(
            f"Can't listen on {host}:{port}: the port is taken, or the host is not this machine."
        ) from None
    handlers = _handlers(_Service(name, new_tool, known))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(schema.SERVICE, handlers)])
    server.start()
    return server, f"{host}:{port}"
