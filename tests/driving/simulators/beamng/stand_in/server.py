"""The stand-in's process: flags, sockets, journal and faults. It reads its settings from its home folder.

A fault is `{"at": MESSAGE, "do": ACTION}`, with `V.` before a vehicle's message and `launch` for start-up.
It lets `skip` such messages pass in each process, strikes `times` times over all processes, and with
`road_x` only on the road that starts there.
"""

import json
import os
import selectors
import signal
import socket
import struct
import sys
import time
from collections import Counter
from pathlib import Path

import msgpack

from .releases import port_asked_for
from .world import World

CHATTER = {"Step", "SensorRequest", "V.SensorRequest", "GetBBoxCorners", "V.Control", "PollCamera"}


def frame(body):
    return struct.pack(">I", len(body)) + body


def spoil(reply, action):
    """The bytes that go out in place of a reply."""
    if action in ("nan", "jump"):
        reply["data"]["state"]["state"]["pos"][1] += float("nan") if action == "nan" else 12.0
    spoilt = {
        "wrong_type": reply | {"type": "Nonsense"},
        "wrong_id": reply | {"_id": -1},
        "no_id": {"type": reply.get("type")},
        "hollow": {"type": reply.get("type"), "_id": reply.get("_id")},
        "lua_error": {"_id": reply.get("_id"), "bngError": "attempt to index a nil value"},
    }
    whole = frame(msgpack.packb(spoilt.get(action, reply)))
    return {"garbage": frame(b"\xc1 is no msgpack"), "truncated": whole[:-1], "mute": b""}.get(action, whole)


class Server:
    def __init__(self, home, arguments):
        self._home = home
        self._flags = dict(zip(arguments, [*arguments[1:], None], strict=True))
        self._settings = json.loads((home / "settings.json").read_text())
        self._settings["renders"] = self._flags.get("-gfx") != "null"
        self._seen = Counter()
        self._selector = selectors.DefaultSelector()
        self._vehicle_listener = None
        if " " in self._flags["-userpath"]:
            sys.exit(0)
        self._minor = self._settings["minor"]
        user = Path(self._flags["-userpath"], "current" if self._minor >= 37 else f"0.{self._minor}")
        inherited = sorted(path.relative_to(user).as_posix() for path in user.rglob("*") if path.is_file())
        self._settings["licensed"] = ((home if self._minor >= 33 else user.parent) / "tech.key").exists()
        user.mkdir(parents=True, exist_ok=True)
        self._log = (user / "beamng.log").open("a", buffering=1)
        self._journal = (home / "journal" / f"{time.time_ns()}-{os.getpid()}").open("w", buffering=1)
        self._world = World(home, user, self._settings, self._open_vehicle_port)
        helpers = self._start_helpers() if self._settings.get("helpers") else []
        shown = {name: os.environ.get(name) for name in ("CUDA_VISIBLE_DEVICES", "DISPLAY", "PICKED_GPU")}
        facts = {
            "pids": [os.getpid(), *helpers],
            "arguments": arguments,
            "inherited": inherited,
            "env": shown,
        }
        self._note("launch", facts)

    def serve(self):
        self._strike(self._fault_at("launch"))
        port = port_asked_for(self._minor, self._flags)
        has_screen = "-headless" in self._flags or os.environ.get("DISPLAY") or self._minor == 26
        if port is None or not has_screen or (self._minor == 26 and not self._settings["licensed"]):
            self._strike("hang")
        self._listen(port, "")
        while True:
            for key, _ in self._selector.select():
                key.data(key.fileobj)

    def _start_helpers(self):
        """A child, and a grandchild that leaves the session and loses its parent. Both ignore SIGTERM."""
        reader, writer = os.pipe()
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if (child := os.fork()) == 0:
            if os.fork() == 0:
                os.setsid()
                if os.fork() != 0:
                    os._exit(0)
                os.write(writer, str(os.getpid()).encode())
            time.sleep(600)
            os._exit(0)
        return [child, int(os.read(reader, 20))]

    def _listen(self, port, prefix):
        listener = socket.create_server(("127.0.0.1", port))

        def accept(_):
            connection = listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._selector.register(
                connection, selectors.EVENT_READ, lambda _: self._read(connection, prefix)
            )

        self._selector.register(listener, selectors.EVENT_READ, accept)
        return listener

    def _open_vehicle_port(self):
        self._drop(self._vehicle_listener)
        self._vehicle_listener = self._listen(0, "V.")
        return self._vehicle_listener.getsockname()[1]

    def _drop(self, connection):
        if connection:
            self._selector.unregister(connection)
            connection.close()

    def _read(self, connection, prefix):
        try:
            (length,) = struct.unpack(">I", connection.recv(4, socket.MSG_WAITALL))
            self._answer(connection, prefix, msgpack.unpackb(connection.recv(length, socket.MSG_WAITALL)))
        except (struct.error, ConnectionError):
            self._drop(connection)

    def _answer(self, connection, prefix, request):
        name = prefix + request["type"]
        self._seen[name] += 1
        if name not in CHATTER or self._seen[name] == 1 or self._settings.get("notes_all"):
            self._note(name, request)
        action = self._fault_at(name)
        self._strike(action)
        if action == "reset":
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            raise ConnectionError
        reply = self._world.answer(name, request)
        if self._minor > 26 and "_id" in request:
            reply["_id"] = request["_id"]
        connection.sendall(spoil(reply, action))
        if name == "PollCamera" and self._minor == 26:
            connection.sendall(frame(msgpack.packb({"type": "PolledCamera"})))
        if name == "Quit" and action is None:
            sys.exit(0)

    def _fault_at(self, name):
        for number, fault in enumerate(self._settings.get("faults", [])):
            if fault["at"] != name or 0 < self._seen[name] <= fault.get("skip", 0):
                continue
            if "road_x" in fault and fault["road_x"] != (self._world.nodes or [[None]])[0][0]:
                continue
            for strike in range(fault.get("times", 1)):
                try:
                    (self._home / "struck" / f"{number}-{strike}").touch(exist_ok=False)
                except FileExistsError:
                    continue
                self._log.write(f"E|stand-in| {fault['do']} at {name}\n")
                return fault["do"]
        return None

    def _strike(self, action):
        if action == "crash":
            print("The rendering device was lost", file=sys.stderr, flush=True)
            os._exit(3)
        if action == "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        if action == "hang":
            time.sleep(600)
            sys.exit(1)

    def _note(self, name, facts):
        self._log.write(f"I|stand-in| {name}\n")
        self._journal.write(json.dumps(facts | {"type": name}) + "\n")
