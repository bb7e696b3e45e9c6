"""BeamNG.tech's files on this node, and the command that starts it."""

import os
import sys
import tempfile
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.simulators.beamng.releases import Release
from farm.driving.simulators.beamng.spec import BeamngSpec, PerNode, on_node, refuse_spaces

WINDOWS = sys.platform == "win32"
# On Windows the engine comes first: the launcher beside it may exit and leave the engine running.
BINARIES = ("Bin64/BeamNG.tech.x64.exe", "BeamNG.tech.exe") if WINDOWS else ("BinLinux/BeamNG.tech.x64",)
LOOPBACK = "127.0.0.1"


def find_home(spec: BeamngSpec, node: str) -> Path:
    """The installation's folder."""
    home = path_on(spec.home, node) or path_on(os.environ.get("BNG_HOME"), node)
    if home is None:
        raise InputError(
            f"Nothing says where BeamNG.tech is on {node}. Set the simulator's home, or BNG_HOME there."
        )
    if not home.is_dir():
        raise InputError(f"BeamNG.tech's home {home} is not a folder on {node}. Correct home or BNG_HOME.")
    return home


def find_binary(home: Path) -> Path:
    """The executable for this operating system."""
    binary = next((home / name for name in BINARIES if (home / name).is_file()), None)
    if binary is None and not WINDOWS and (home / "Bin64").is_dir():
        raise InputError(
            f"{home} holds only the Windows build of BeamNG.tech. Install the Linux build, or start "
            "this one on Windows and use attach."
        )
    if binary is None:
        raise InputError(f"{home} holds no {BINARIES[0]}. Point home at the folder that you unpacked.")
    if not os.access(binary, os.X_OK):
        raise InputError(f"{binary} is not executable. Run: chmod +x '{binary}'")
    return binary


def find_level(spec: BeamngSpec, node: str) -> Path | None:
    """The folder of a level that doesn't come with BeamNG.tech, if the spec names one."""
    folder = path_on(spec.level_dir, node)
    if folder and not (folder / "info.json").is_file():
        raise InputError(
            f"level_dir {folder} holds no info.json on {node}. Name the level's own folder, "
            f"such as levels_template/{spec.level_name}."
        )
    return folder


def make_user_folder(spec: BeamngSpec, node: str) -> Path:
    """A new, empty folder that no other instance has."""
    parent = path_on(spec.user_dir, node) or _temporary_folder()
    refuse_spaces(str(parent))
    try:
        parent.mkdir(parents=True, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="sdc-farm-beamng-", dir=parent))
    except OSError as error:
        raise InputError(
            f"Can't make a user folder in {parent} on {node}: {error.strerror}. "
            "Set the simulator's user_dir to a folder that can be written."
        ) from error


def python_on(spec: BeamngSpec, node: str) -> str | None:
    """The simulator's own Python on this node, if it has one."""
    written = on_node(spec.python, node)
    return os.path.expandvars(written) if written else None


def command_line(spec: BeamngSpec, release: Release, binary: Path, port: int, user_folder: Path) -> list[str]:
    """The flags that the release's beamngpy would pass, then the spec's own."""
    command = [str(binary), "-nosteam", *port_flags(release, str(port), LOOPBACK)]
    if WINDOWS:
        command.append("-console")
    if (spec.headless or not spec.gpu) and release.since("0.32"):
        command.append("-headless")
    if not spec.gpu:
        command += ["-gfx", "null"]
    return [*command, "-userpath", str(user_folder), *spec.args]


def port_flags(release: Release, port: str, address: str) -> list[str]:
    """The flags that make a release listen."""
    if release.launch == "rport":
        return ["-rport", port, "-physicsfps", "4000", "-lua", "registerCoreModule('tech/techCore')"]
    if release.launch == "lua":
        lua = f"extensions.load('tech/techCore');tech_techCore.openServer({port})"
        return ["-tcom-listen-ip", address, "-lua", lua]
    return ["-tcom", "-tport", port, "-tcom-listen-ip", address]


def with_gpu(spec: BeamngSpec, number: str, name: str | None) -> BeamngSpec:
    """The spec with a GPU in place of `{gpu}` and `{gpu_name}`."""

    def filled(text: str) -> str:
        return text.replace("{gpu}", number).replace("{gpu_name}", name or "")

    return spec.replacing(
        args=tuple(map(filled, spec.args)), env={key: filled(value) for key, value in spec.env.items()}
    )


def path_on(option: PerNode, node: str) -> Path | None:
    """An option's path on one node."""
    written = on_node(option, node)
    return Path(os.path.expandvars(written)).expanduser().absolute() if written else None


def _temporary_folder() -> Path:
    folder = tempfile.gettempdir()
    # On Windows it lies under the account's name, which often has a space.
    return Path(os.environ.get("PUBLIC", folder) if " " in folder else folder)
