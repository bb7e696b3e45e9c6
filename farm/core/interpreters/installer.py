"""Has uv choose and install packages, from the index that the operator's pip uses."""

import configparser
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from platformdirs import site_config_path, user_config_path
from uv import find_uv_bin

from farm.core.errors import InputError
from farm.core.interpreters.finding import find_python
from farm.core.processes.tree import ProcessTree
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.tree import Sandbox, SandboxedTree

DOWNLOADS = "downloads"
"""Where in an environment a sandboxed install keeps its downloads, since `/tmp` is in memory there."""

_LIMITS = Limits(disk_bytes=16 * 2**30, cores=2)
_TIMEOUT_S = 1800
_NETWORK_FILES = ("hosts", "nsswitch.conf", "pki/ca-trust", "resolv.conf", "ssl/certs", "uv")
_NETWORK_VARIABLES = ("UV_", "SSL_CERT_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY")
# uv reads none of pip's settings. These are its variables for them.
_UV_VARIABLES = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "proxy": "ALL_PROXY",
}


def resolve(lines: list[str], sandboxed: bool) -> list[str]:
    """The exact packages that the lines need beyond those of the farm's own Python, which stays as it is."""
    options = ["--dry-run", "--break-system-packages", "--python", sys.executable]
    options += ["--refresh"] * ("UV_OFFLINE" not in os.environ)  # uv refuses the two together.
    return re.findall(r"^ \+ (.+)", _uv(lines, options, sandboxed), re.MULTILINE)


def install(environment: Path, lines: list[str], resolved: list[str], sandboxed: bool) -> None:
    """Install just the `resolved` packages. The `lines` say where they are, and what they must hash to."""
    options = [line for line in lines if re.match(r"-(?!e|-editable)|.*--hash", line)]
    _uv(
        [*options, *resolved],
        ["--no-deps", "--python", str(find_python(environment))],
        sandboxed,
        environment,
    )


def _uv(lines: list[str], options: list[str], sandboxed: bool, writable: Path | None = None) -> str:
    """Run `uv pip install`, and return what it says."""
    settings = _pip_settings()
    if any(re.match("-i|--index-url", line) for line in lines):
        settings.pop("index-url", None)
    variables = {
        variable: ("," if name == "find-links" else " ").join(settings[name].split())
        for name, variable in _UV_VARIABLES.items()
        if settings.get(name)
    }
    command = [find_uv_bin(), "pip", "install", "--color", "never", "--requirements", "-", *options]
    command += ["--index-strategy", "unsafe-best-match"]  # As pip does, take the best version of any index.
    command += ["--no-index"] * (settings.get("no-index", "").lower() in ("1", "true", "yes", "on"))
    pipe = subprocess.PIPE
    if sandboxed:
        # Building a package would run its code while there is a network.
        command += ["--only-binary", ":all:"]
        tree: ProcessTree = SandboxedTree(command, _sandbox(variables, writable), stdin=pipe, stderr=pipe)
    else:
        tree = ProcessTree(command, env=variables | dict(os.environ), stdin=pipe, stderr=pipe)
    deadline = threading.Timer(_TIMEOUT_S, tree.kill)
    deadline.daemon = True
    deadline.start()
    assert tree.stdin and tree.stderr
    with tree, tree.stderr:
        with suppress(OSError), tree.stdin:  # If it ends early, it says why.
            tree.stdin.write("\n".join(lines).encode())
        said = tree.stderr.read().decode(errors="replace")
        tree.wait()
    deadline.cancel()
    if tree.returncode != 0:
        cause = said[-1000:].strip() if tree.returncode else f"uv {tree.ending or 'took too long'}."
        raise InputError(f"pip: the packages could not be installed.\n{cause}")
    return said


def _pip_settings() -> dict[str, str]:
    """What pip's files and variables say; later ones win."""
    name = "pip.ini" if os.name == "nt" else "pip.conf"
    folders = [site_config_path("pip", False), Path("/etc"), Path.home() / ".pip"]
    folders += [user_config_path("pip", False, roaming=True), Path(sys.prefix)]
    files = configparser.RawConfigParser(strict=False)
    if (chosen := os.environ.get("PIP_CONFIG_FILE", "")) != os.devnull:
        files.read([*(folder / name for folder in folders), chosen])
    written = [
        pair for part in ("global", "install") if files.has_section(part) for pair in files.items(part)
    ]
    written += [(key[4:].lower(), value) for key, value in os.environ.items() if key.startswith("PIP_")]
    return {key.replace("_", "-"): value for key, value in written}


def _sandbox(variables: dict[str, str], writable: Path | None) -> Sandbox:
    """With the network, and the operator's settings."""
    variables |= {
        name: value for name, value in os.environ.items() if name.upper().startswith(_NETWORK_VARIABLES)
    }
    variables.pop("UV_CACHE_DIR", None)
    # uv would start threads for each of the machine's cores.
    own = dict.fromkeys(("UV_CONCURRENT_INSTALLS", "RAYON_NUM_THREADS"), "4")
    own |= {"UV_CACHE_DIR": str(writable / DOWNLOADS)} if writable else {}
    words = [word.removeprefix("file://") for value in variables.values() for word in re.split("[ ,]", value)]
    paths = [Path(find_uv_bin()), *(Path("/etc", name) for name in _NETWORK_FILES)]
    paths += [Path(word) for word in words if word.startswith("/")]
    readable = [path for path in paths if path.exists() and not any(map(path.parents.__contains__, paths))]
    folders = {writable: writable} if writable else {}
    return Sandbox(list(dict.fromkeys(readable)), folders, variables | own, _LIMITS, network=True)
