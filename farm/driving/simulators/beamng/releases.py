"""The releases of BeamNG.tech that the farm drives, and how they differ."""

import re
from typing import Literal, NamedTuple

from farm.core.errors import InputError


class Release(NamedTuple):
    """One release, with the beamngpy that was made for it. A protocol may serve several releases."""

    name: str
    beamngpy: str
    protocol: str
    # The module of `dialects` that speaks to its beamngpy.
    dialect: Literal["flat", "grouped"]
    # What opens its port: `-rport`, a line of Lua, or `-tcom`.
    launch: Literal["rport", "lua", "tcom"]
    # The road graph that its driver follows, by the built-in simulator's names.
    graph: Literal["merged", "even"]
    key_in: Literal["user folder", "home"]
    # Whether its makers document running without a window.
    headless: bool
    level: str

    def since(self, name: str) -> bool:
        """Whether this is the named release or a later one."""
        return numbers(self.name) >= numbers(name)

    @property
    def user_folders(self) -> tuple[str, ...]:
        """The names that the folder of its files, below `-userpath`, can have."""
        return ("current", self.name) if self.since("0.37") else (self.name,)

    @property
    def listens_everywhere(self) -> bool:
        return self.launch == "rport"


RELEASES = {
    release.name: release
    for release in (
        Release("0.26", "1.24", "v1.19", "flat", "rport", "merged", "user folder", False, "tig"),
        Release("0.32", "1.29", "v1.22", "grouped", "lua", "merged", "user folder", False, "tech_ground"),
        Release("0.33", "1.30", "v1.22", "grouped", "lua", "even", "home", False, "tech_ground"),
        Release("0.34", "1.31", "v1.22", "grouped", "lua", "even", "home", True, "tech_ground"),
        Release("0.35", "1.32", "v1.23", "grouped", "tcom", "even", "home", True, "tech_ground"),
        Release("0.36", "1.33.1", "v1.23", "grouped", "tcom", "even", "home", True, "tech_ground"),
        Release("0.37", "1.34.1", "v1.24", "grouped", "tcom", "even", "home", True, "tech_ground"),
        Release("0.38", "1.35.1", "v1.26", "grouped", "tcom", "even", "home", True, "tech_ground"),
        Release("0.39", "1.36", "v1.27", "grouped", "tcom", "even", "home", True, "tech_ground"),
    )
}
NEWEST = RELEASES["0.39"]
SUPPORTED = "0.26, and 0.32 to 0.39"
OPEN_PORT = (
    "BeamNG.tech 0.26 listens on every network interface, and whoever reaches its ports can run Lua on the "
    "machine. Have a firewall keep other hosts from the program."
)

_IN_PATH = re.compile(r"(?:BeamNG\.tech\.v|[/\\](?=0\.\d\d))(\d+\.\d+(?:\.\d+)*)[/\\]?$", re.IGNORECASE)


def numbers(version: str) -> tuple[int, ...]:
    """A version as numbers that sort."""
    return tuple(map(int, re.findall(r"\d+", version)))


def short_name(version: str) -> str:
    """`0.26` for `v0.26.2.0`."""
    return ".".join(re.findall(r"\d+", version)[:2])


def release_named(version: str) -> Release:
    """The release that a version such as `0.26.2` belongs to. Raises `InputError` if it isn't driven."""
    name = short_name(version)
    if name in RELEASES:
        return RELEASES[name]
    if meant := release_for_beamngpy(name):
        raise InputError(f"{version} is a version of beamngpy. Its BeamNG.tech is {meant.name}.")
    raise InputError(f"The farm can't drive BeamNG.tech {version:.20}. It drives {SUPPORTED}.")


def release_for_beamngpy(version: str) -> Release | None:
    """The release that this version of beamngpy was made for."""
    return next((one for one in RELEASES.values() if short_name(one.beamngpy) == short_name(version)), None)


def release_in(*paths: str) -> str | None:
    """The version that a home folder (`BeamNG.tech.v0.39.4.0`) or a user folder (`0.39`) is named after."""
    return next((found[1] for path in paths if (found := _IN_PATH.search(path))), None)
