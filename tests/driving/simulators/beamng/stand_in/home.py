"""Installs the stand-in as BeamNG.tech would be installed, and reads back what it saw."""

import contextlib
import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import msgpack
import psutil

from farm.driving.simulators.beamng.installation import port_flags
from farm.driving.simulators.beamng.releases import RELEASES
from farm.driving.simulators.beamng.spec import BeamngSpec
from tests.driving.simulators.beamng.environments import python_of

_SCRIPT = """#!/bin/sh
'''exec' "{python}" -I -S -X pycache_prefix="{cache}" "$0" "$@" #'''
import sys
from pathlib import Path
sys.path += {paths!r}
from stand_in.server import Server
Server(Path(__file__).parents[1], sys.argv[1:]).serve()
"""


class Home:
    """`settings` and `faults` are described in server.py and used in world.py."""

    def __init__(self, folder, cache, *faults, release="0.39", name=None, **settings):
        self.release, settings["minor"] = release, int(release[2:])
        self.path = Path(folder, name or f"BeamNG.tech.v{release}.4.0")
        self.tig = Path(folder, "tig")
        self.tig.mkdir(parents=True)
        (self.tig / "info.json").write_text("{}")
        self.users = Path(folder, "users")
        self.binary = self.path / "BinLinux" / "BeamNG.tech.x64"
        for name in ("BinLinux", "journal", "struck"):
            (self.path / name).mkdir(parents=True)
        paths = [str(Path(__file__).parents[1]), str(Path(msgpack.__file__).parents[1])]
        self.binary.write_text(_SCRIPT.format(python=sys.executable, cache=cache, paths=paths))
        self.binary.chmod(0o755)
        (self.path / "tech.key").write_text("not a real key")
        (self.path / "settings.json").write_text(json.dumps(settings | {"faults": faults}))

    def options(self, **options):
        """What drives it. The release is left for the farm to find."""
        own = {"python": python_of(self.release), "level_dir": self.release == "0.26" and str(self.tig)}
        given = {key: value for key, value in own.items() if value}
        return {"kind": "beamng", "home": str(self.path), "user_dir": str(self.users)} | given | options

    def spec(self, **options):
        return BeamngSpec(**self.options(**options))

    def journals(self):
        """Per process, oldest first: its launch, then its requests (of those in each sample, the first)."""
        texts = [path.read_text() for path in sorted((self.path / "journal").iterdir())]
        journals = [[json.loads(line) for line in text.split("\n")[:-1]] for text in texts]
        return [journal for journal in journals if journal]

    def requests(self, name):
        return [entry for journal in self.journals() for entry in journal if entry["type"] == name]

    def flag(self, name):
        """A flag's value in each launch."""
        return [entry["arguments"][entry["arguments"].index(name) + 1] for entry in self.requests("launch")]

    def strikes(self):
        return len(list((self.path / "struck").iterdir()))

    def survivors(self):
        """The stand-ins and their helpers that still run."""
        alive = []
        for pid in (pid for launch in self.requests("launch") for pid in launch["pids"]):
            with contextlib.suppress(psutil.Error):
                if str(self.binary) in psutil.Process(pid).cmdline():
                    alive.append(pid)
        return alive

    def launch(self, port):
        """Start it as its user would, for the farm to attach to."""
        self.users.mkdir(exist_ok=True)
        (self.users / "tech.key").touch()
        flags = [
            *port_flags(RELEASES[self.release], str(port), "127.0.0.1"),
            "-headless",
            "-userpath",
            self.users,
        ]
        return subprocess.Popen([self.binary, *map(str, flags)])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=30):
    started = time.monotonic()
    while not condition():
        waited_s = time.monotonic() - started
        assert waited_s < seconds, f"still not so after {seconds} s"
        time.sleep(min(0.02 + waited_s / 5, 0.5))
