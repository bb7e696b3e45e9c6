"""Calls a tool that runs as a `CompetitionTool` server."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

import grpc

from farm.regression.case import CallFailed, Case
from farm.regression.wire import schema

_OPTIONS = [
    # A shared connection would bring along the back-off that an earlier crash started.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.max_reconnect_backoff_ms", 1000),
]
_STATUSES = {
    grpc.StatusCode.DEADLINE_EXCEEDED: "timeout",
    grpc.StatusCode.UNAVAILABLE: "unreachable",
    grpc.StatusCode.UNIMPLEMENTED: "unsupported",
}


class RemoteTool:
    """One connection, on which every call has a deadline and raises `CallFailed` if it goes wrong."""

    def __init__(self, address: str, timeout_s: float) -> None:
        self._channel = grpc.insecure_channel(address, options=_OPTIONS)
        self._timeout_s = timeout_s

    def close(self) -> None:
        self._channel.close()

    def connects_within(self, seconds: float) -> bool:
        """Whether the server is up by then."""
        ready = grpc.channel_ready_future(self._channel)
        with suppress(grpc.FutureTimeoutError):
            ready.result(seconds)
        return not ready.cancel()

    def name(self) -> str:
        """What the tool calls itself. This call waits for a server that is still starting."""
        call = self._channel.unary_unary(_path("Name"), None, schema.NameReply.FromString)
        with self._failures("Name"):
            return call(b"", timeout=self._timeout_s, wait_for_ready=True).name

    def initialize(self, labelled: Sequence[Case]) -> None:
        call = self._channel.stream_unary(_path("Initialize"), None, schema.InitializationReply.FromString)
        oracles = (schema.Oracle(testCase=schema.encode(case), hasFailed=case.failed) for case in labelled)
        with self._failures("Initialize"):
            reply = call((oracle.SerializeToString() for oracle in oracles), timeout=self._timeout_s)
        if not reply.ok:
            raise CallFailed("refused", "Initialize: the tool answered ok = false.")

    def prioritize(self, suite: Sequence[Case]) -> list[str]:
        return self._ids("Prioritize", schema.PrioritizationReply, suite)

    def select(self, suite: Sequence[Case]) -> list[str]:
        return self._ids("Select", schema.SelectionReply, suite)

    def _ids(self, method: str, reply_class: Any, suite: Sequence[Case]) -> list[str]:
        call = self._channel.stream_stream(_path(method), None, reply_class.FromString)
        replies = call((schema.encode(case).SerializeToString() for case in suite), timeout=self._timeout_s)
        try:
            with self._failures(method):
                # One id too many is proof enough of a bad answer, and the stream may never end.
                return [reply.testId for reply in islice(replies, len(suite) + 1)]
        finally:
            replies.cancel()

    @contextmanager
    def _failures(self, method: str) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            status = _STATUSES.get(error.code(), "crashed")
            cause = f"no answer within {self._timeout_s:g} s." if status == "timeout" else error.details()
            raise CallFailed(status, f"{method}: {cause}") from None


def _path(method: str) -> str:
    return f"/{schema.SERVICE}/{method}"
