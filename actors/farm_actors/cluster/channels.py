"""Plain TCP connections for the messages that every test needs.

A Ray call costs about a millisecond of CPU, twice a built-in drive, and a message here far less.
Ray still starts, places and ends the processes, and carries each channel's invitation. Nothing is read from
a connection but its invitation's secret until that has been checked.
"""

import asyncio
import secrets
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, cast

_LENGTH = struct.Struct("<Q")
_SECRET_BYTES = 32
_GREETING_TIMEOUT_S = 60.0
_CHUNK_BYTES = 2**16


class Invitation(NamedTuple):
    """Lets one process connect to a `ChannelServer`, once."""

    host: str
    port: int
    secret: bytes


class Channel:
    """The invited end, which blocks. Raises `ConnectionError`, or another `OSError`, once it is closed."""

    def __init__(self, invitation: Invitation) -> None:
        self._socket = socket.create_connection(invitation[:2], _GREETING_TIMEOUT_S)
        self._socket.settimeout(None)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.sendall(invitation.secret)
        self._received = bytearray()
        self._unanswered = 0

    def send(self, message: bytes) -> None:
        """Send a message."""
        self._socket.sendall(_LENGTH.pack(len(message)) + message)

    def receive(self) -> bytes:
        """Wait for the next message."""
        while (message := _take_message(self._received)) is None:
            if not (chunk := self._socket.recv(_CHUNK_BYTES)):
                raise ConnectionError("The other end has closed the channel.")
            self._received += chunk
        return message

    def ask(self, message: bytes) -> bytes:
        """Send a message and wait for its answer. Those to calls that a signal cut short are passed over."""
        self.send(message)
        self._unanswered += 1
        while self._unanswered:
            answer = self.receive()
            self._unanswered -= 1
        return answer

    def close(self) -> None:
        """Hang up."""
        self._socket.close()


class ServedChannel(asyncio.BufferedProtocol):
    """The inviting end, on an event loop."""

    def __init__(self, admit: Callable[[bytes, "ServedChannel"], bool]) -> None:
        self._admit: Callable[[bytes, ServedChannel], bool] | None = admit
        self._chunk = memoryview(bytearray(_CHUNK_BYTES))
        self._received = bytearray()
        self._arrival: asyncio.Future[None] | None = None

    def send(self, message: bytes) -> None:
        """Send a message, unless the channel is closed."""
        if not self._transport.is_closing():
            self._transport.write(_LENGTH.pack(len(message)) + message)

    async def receive(self) -> bytes | None:
        """Wait for the next message; None once the channel is closed."""
        while (message := _take_message(self._received)) is None and not self._transport.is_closing():
            self._arrival = asyncio.get_running_loop().create_future()
            await self._arrival
        return message

    def close(self) -> None:
        """Hang up, after what was sent."""
        self._transport.close()
        self._wake()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._patience = asyncio.get_running_loop().call_later(_GREETING_TIMEOUT_S, self.close)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._chunk

    def buffer_updated(self, nbytes: int) -> None:
        self._received += self._chunk[:nbytes]
        if self._admit and len(self._received) >= _SECRET_BYTES:
            admit, self._admit = self._admit, None
            secret, self._received = bytes(self._received[:_SECRET_BYTES]), self._received[_SECRET_BYTES:]
            self._patience.cancel()
            if not admit(secret, self):
                self.close()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self._wake()

    def _wake(self) -> None:
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)


class ChannelServer:
    """Listens on a free port of `host`, for those whom it has invited. Make it on a running event loop."""

    def __init__(self, host: str) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, 0), family=family)
        self._address = host, listener.getsockname()[1]
        self._invited: dict[bytes, asyncio.Future[ServedChannel]] = {}
        self._serving = asyncio.create_task(
            asyncio.get_running_loop().create_server(
                lambda: ServedChannel(self._admit), sock=listener, backlog=socket.SOMAXCONN
            )
        )

    def invite(self) -> tuple[Invitation, "asyncio.Future[ServedChannel]"]:
        """An invitation, and the channel that will come of it. Cancelling that withdraws the invitation."""
        secret = secrets.token_bytes(_SECRET_BYTES)
        channel = self._invited[secret] = asyncio.get_running_loop().create_future()
        channel.add_done_callback(lambda _: self._invited.pop(secret))
        return Invitation(*self._address, secret), channel

    def _admit(self, secret: bytes, channel: ServedChannel) -> bool:
        with suppress(KeyError, asyncio.InvalidStateError):
            self._invited[secret].set_result(channel)
            return True
        return False


def _take_message(received: bytearray) -> bytes | None:
    if len(received) < _LENGTH.size or len(received) < (
        end := _LENGTH.size + _LENGTH.unpack_from(received)[0]
    ):
        return None
    message = bytes(memoryview(received)[_LENGTH.size : end])
    del received[:end]
    return message
