"""Runs in a sandbox: starts a tool's server on its private loopback, and passes the farm's calls on to it.

Standard input is a listening Unix socket. The farm made it outside, so the tool can't swap it for a link.
"""

import socket
import subprocess
import sys
import threading
from contextlib import suppress

PORT = 4545


def _pass_on(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


def _serve(listener: socket.socket) -> None:
    while True:
        caller = listener.accept()[0]
        try:
            server = socket.create_connection(("127.0.0.1", PORT))
        except OSError:
            caller.close()  # It is still starting.
            continue
        server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for ends in ((caller, server), (server, caller)):
            threading.Thread(target=_pass_on, args=ends, daemon=True).start()


if __name__ == "__main__":
    threading.Thread(target=_serve, args=[socket.socket(fileno=0)], daemon=True).start()
    sys.exit(subprocess.call([*sys.argv[1:], "-p", str(PORT)], stdin=subprocess.DEVNULL))
