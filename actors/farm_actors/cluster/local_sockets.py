"""A short cut for the messages that every test needs, between two processes of one node.

A Ray call costs about a millisecond of CPU, twice a built-in drive. So where both ends are on one node, the
same bytes go through a Unix socket, in a folder that only this user can enter. The scheduler `listen`s, and
the other process connects with `multiprocessing.connection.Client`. Between nodes, all is Ray calls.
"""

import asyncio
import secrets
import socket
import struct
from typing import NamedTuple

from farm_actors.cluster import nodes

# As `multiprocessing.connection` frames a message.
_LENGTH = struct.Struct("!i")
_BUFFER_BYTES = 2**20


class LocalSocket(NamedTuple):
    """The listening process's end of one connection, on its event loop."""

    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def send(self, message: bytes) -> None:
        """Send a message, unless the socket is closed."""
        if not self.writer.is_closing():
            self.writer.write(_LENGTH.pack(len(message)) + message)

    async def receive(self) -> bytes | None:
        """Wait for the next message; None once the socket is closed."""
        try:
            (length,) = _LENGTH.unpack(await self.reader.readexactly(_LENGTH.size))
            return await self.reader.readexactly(length)
        except (asyncio.IncompleteReadError, ConnectionError):
            return None

    def close(self) -> None:
        """Hang up, after what was sent."""
        self.writer.close()


def can_reach(node_id: str) -> bool:
    """Whether a process on that node can connect to this one."""
    return hasattr(socket, "AF_UNIX") and node_id == nodes.own_id()


def listen() -> tuple[str, "asyncio.Task[LocalSocket]"]:
    """A path for one process to connect to, and the task that waits for it. Cancel that to give up."""
    # No longer than the paths of Ray's own sockets, since a socket's may have about 100 bytes.
    path = nodes.session_folder() / "s" / secrets.token_hex(6)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    listener = socket.create_server(str(path), family=socket.AF_UNIX)
    listener.setblocking(False)

    async def accept() -> LocalSocket:
        connection, _ = await asyncio.get_running_loop().sock_accept(listener)
        return LocalSocket(*await asyncio.open_unix_connection(sock=connection, limit=_BUFFER_BYTES))

    def clear_up(_: object) -> None:
        listener.close()
        path.unlink(missing_ok=True)

    accepted = asyncio.create_task(accept())
    accepted.add_done_callback(clear_up)
    return str(path), accepted
