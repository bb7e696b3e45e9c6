"""What a test sets up for sandboxed code to look for: a file, a variable and a server of its own."""

import socket
from contextlib import contextmanager

# Defines `found(...)`, which lists what it can reach.
LOOKING = """
import os, socket
from pathlib import Path

def found(secret, port):
    with socket.socket() as client:
        connects = client.connect_ex(("127.0.0.1", port)) == 0
    reached = {"file": os.path.exists(secret), "server": connects, "variable": "TEST_SECRET" in os.environ}
    return sorted(name for name, is_reached in reached.items() if is_reached)
"""
EVERYTHING = ["file", "server", "variable"]


@contextmanager
def private_things(folder, monkeypatch):
    """Yields the arguments of `found`."""
    (folder / "secret").write_text("private words")
    monkeypatch.setenv("TEST_SECRET", "private words")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield {"secret": str(folder / "secret"), "port": server.getsockname()[1]}
