"""Several machines on one: a network namespace each, on a bridge that has no route out."""

import os
import secrets
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.farms import background, wait_until

HEAD_PORT = 6379
PORTS = "10002-10200"


class Host(NamedTuple):
    name: str
    ip: str
    prefix: list[str]

    def filter(self, table, incoming, outgoing=""):
        """Give the host a table of firewall rules. They go with its namespace."""
        chains = "".join(
            f"chain {hook} {{ type filter hook {hook} priority 0; {rules}\n}}\n"
            for hook, rules in (("input", incoming), ("output", outgoing))
        )
        subprocess.run(
            [*self.prefix, "nft", "-f", "-"],
            input=f"table inet {table} {{\n{chains}}}\n",
            text=True,
            check=True,
        )

    def admit_only_documented_ports(self):
        ports = f"{PORTS}, {HEAD_PORT}" if self.name == "head" else PORTS
        self.filter(
            "wall", f"iif lo accept; ct state established accept; tcp dport {{ {ports} }} accept; drop"
        )

    def go_silent(self):
        self.filter("silence", "iif wire drop", "oif wire drop")

    def come_back(self):
        subprocess.run([*self.prefix, "nft", "delete", "table", "inet", "silence"], check=True)


@contextmanager
def bridged(names, hidden):
    """The hosts by name, and the `bridge`'s own. `hidden` has a folder that a host is not to see."""
    tag = f"farm{secrets.token_hex(3)}"
    commands = [f"netns add {tag}", f"-n {tag} link add bridge type bridge", f"-n {tag} link set bridge up"]
    hosts = {"bridge": Host("bridge", "", ["ip", "netns", "exec", tag])}
    for number, name in enumerate(names, 1):
        commands += [
            f"netns add {tag}{name}",
            f"-n {tag} link add to{name} type veth peer name wire netns {tag}{name}",
            f"-n {tag} link set to{name} master bridge up",
            f"-n {tag}{name} address add 10.77.0.{number}/24 dev wire",
            f"-n {tag}{name} link set wire up",
            f"-n {tag}{name} link set lo up",
        ]
        hide = ["sh", "-c", 'mount -t tmpfs tmpfs "$0" && cd / && exec "$@"', str(hidden.get(name))]
        prefix = ["ip", "netns", "exec", tag + name, *hide * (name in hidden)]
        hosts[name] = Host(name, f"10.77.0.{number}", prefix)
    try:
        for command in commands:
            subprocess.run(["ip", *command.split()], check=True)
        yield hosts
    finally:
        for name in ("", *names):
            subprocess.run(["ip", "netns", "delete", tag + name], check=False)


def certificate(folder: Path):
    """The flags of `farm node` for one certificate that holds for all hosts, made as the manual says."""
    names = "DNS:localhost,IP:127.0.0.1,IP:10.77.0.1,IP:10.77.0.2,IP:10.77.0.3"
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=farm -keyout key.pem -out cert.pem"
    )
    subprocess.run(
        [*command.split(), "-addext", f"subjectAltName={names}"], cwd=folder, check=True, capture_output=True
    )
    return [
        "--tls-cert",
        folder / "cert.pem",
        "--tls-key",
        folder / "key.pem",
        "--tls-ca",
        folder / "cert.pem",
    ]


class Lab(ExitStack):
    """`farm node` on a head and two workers, behind firewalls, with a token and TLS."""

    def __init__(self, hosts, folder, cpus=1, tls=True):
        """All hosts must see `folder`."""
        super().__init__()
        self.hosts, self.folder, self.address = hosts, folder, f"{hosts['head'].ip}:{HEAD_PORT}"
        self.env = os.environ | {"RAY_AUTH_TOKEN": secrets.token_hex(16)}
        self._flags, self._cpus = ["--ports", PORTS, *(certificate(folder) if tls else ())], cpus

    def start_nodes(self):
        self.nodes = {}
        for name in ("head", "one", "two"):
            host = self.hosts[name]
            host.admit_only_documented_ports()
            role = ["--cpus", 0] if name == "head" else ["--cpus", self._cpus, "--join", self.address]
            self.nodes[name] = self.start(
                name, name, "node", "--ip", host.ip, "--name", name, *role, *self._flags
            )
        for name, node in self.nodes.items():
            wait_until(lambda name=name, node=node: node.poll() or "Ray runtime started" in self.log(name))
            assert node.poll() is None

    def start(self, host, log, *args):
        """Start a `farm` command."""
        return self.enter_context(
            background(self.folder / f"{log}.log", *args, prefix=self.hosts[host].prefix, env=self.env)
        )

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()
