import secrets
import subprocess
from typing import NamedTuple

import pytest

import farm
from tests.support.farms import stored_tests, write_campaign


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """The tests of `write_campaign`'s campaign when nothing goes wrong, on one simulator."""
    folder = tmp_path_factory.mktemp("undisturbed")
    return stored_tests(
        farm.run(write_campaign(folder, seconds=0, instances=1), folder / "out", quiet=True).location
    )


class Host(NamedTuple):
    ip: str
    prefix: list[str]


@pytest.fixture
def hosts(program, tmp_path):
    """Four hosts on a bridge that nothing else can reach. Only the head and the laptop see `tmp_path`."""
    ip, tag = program("ip"), f"farm{secrets.token_hex(3)}"
    if subprocess.run([ip, "netns", "add", tag], check=False).returncode:
        pytest.skip("network namespaces need root")
    names = ["head", "one", "two", "laptop"]
    commands = [f"-n {tag} link add bridge type bridge", f"-n {tag} link set bridge up"]
    for number, name in enumerate(names, 1):
        commands += [
            f"netns add {tag}{name}",
            f"-n {tag} link add to{name} type veth peer name wire netns {tag}{name}",
            f"-n {tag} link set to{name} master bridge up",
            f"-n {tag}{name} address add 10.77.0.{number}/24 dev wire",
            f"-n {tag}{name} link set wire up",
            f"-n {tag}{name} link set lo up",
        ]
    hide = ["sh", "-c", 'mount -t tmpfs tmpfs "$0" && cd / && exec "$@"', str(tmp_path)]
    try:
        for command in commands:
            subprocess.run([ip, *command.split()], check=True)
        yield {
            name: Host(
                f"10.77.0.{number}", [ip, "netns", "exec", tag + name, *hide * (name in ("one", "two"))]
            )
            for number, name in enumerate(names, 1)
        }
    finally:
        for name in ("", *names):
            subprocess.run([ip, "netns", "delete", tag + name], check=False)
