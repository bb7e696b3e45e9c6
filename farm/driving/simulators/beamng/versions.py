"""Finds which release is installed, and names a wrong pair of BeamNG.tech and beamngpy with its mend."""

import sys
from contextlib import closing

from farm.core.errors import InputError
from farm.core.interpreters.finding import find_python
from farm.core.interpreters.remote import RemoteObject
from farm.driving.simulators.beamng import installation
from farm.driving.simulators.beamng.dialects.library import Library
from farm.driving.simulators.beamng.releases import (
    NEWEST,
    RELEASES,
    SUPPORTED,
    Release,
    numbers,
    release_for_beamngpy,
    release_in,
    release_named,
    short_name,
)
from farm.driving.simulators.beamng.spec import BeamngSpec


class ReleasePair:
    """The release on one node and the beamngpy that drives it. Raises `InputError` unless they fit.

    The release is the spec's, or else the one that the home folder is named after, or else beamngpy's own.
    """

    def __init__(self, spec: BeamngSpec, node: str) -> None:
        self.python = installation.python_on(spec, node)
        self._given = spec.release
        named = None if spec.attach else _named_by_home(spec, node)
        wanted = spec.release or named
        self.release = release_named(wanted) if wanted else NEWEST
        self.beamngpy = _beamngpy_version(spec, node) or ""
        if not self.beamngpy:
            raise InputError(f"beamngpy is not installed. {self._mend(self.release)}")
        if not wanted:
            self.release = release_for_beamngpy(self.beamngpy) or NEWEST
        if named:
            self.check_release(named)
        ours, needed = numbers(self.beamngpy), numbers(self.release.beamngpy)
        if ours[:2] != needed[:2] or ours < needed:
            raise InputError(
                f"BeamNG.tech {self.release.name} needs beamngpy {self.release.beamngpy}, and "
                f"{self.python or 'the farm'} has {self.beamngpy}. {self._mend(self.release)}"
            )

    def check_release(self, version: str) -> None:
        """Raise `InputError` if the installation, which says that it is `version`, is another release."""
        if short_name(version) != self.release.name:
            found = release_named(version)
            expected = "release is" if self._given else f"beamngpy {self.beamngpy} goes with"
            raise InputError(
                f"This is BeamNG.tech {version}, but {expected} {self.release.name}. {self._mend(found)}"
            )

    def check_user_folder(self, name: str) -> None:
        """Raise `InputError` if a launched instance keeps its files where only another release would."""
        if version := release_in(f"/{name}"):
            self.check_release(version)
        elif name == "current" and name not in self.release.user_folders:
            later = [release for release in RELEASES.values() if name in release.user_folders]
            raise InputError(f"This is not BeamNG.tech {self.release.name}. {self._choice(later)}")

    def check_protocol(self, theirs: str) -> None:
        """Raise `InputError` if the instance's greeting is not that of the release."""
        if theirs != self.release.protocol:
            speakers = [release for release in RELEASES.values() if release.protocol == theirs]
            raise InputError(
                f"This BeamNG.tech speaks protocol {theirs:.20}, which beamngpy {self.beamngpy} does not. "
                f"Install BeamNG.tech {self.release.name}, or drive this one. {self._choice(speakers)}"
            )

    def describe(self, spec: BeamngSpec, *folders: str) -> str:
        """The version that each test records, read from the folders: the protocol has no query for it."""
        factor = f", speed factor {spec.speed_factor}" if spec.speed_factor else ""
        speed = f"{spec.steps_per_second} steps/s{factor}"
        return f"BeamNG.tech {release_in(*folders) or self.release.name} (beamngpy {self.beamngpy}, {speed})"

    def _choice(self, candidates: list[Release]) -> str:
        if not candidates:
            return f"The farm drives {SUPPORTED}, and this is none of them."
        *others, latest = candidates
        rest = "".join(f" If it is {one.name}, use beamngpy=={one.beamngpy}." for one in others)
        return f"It {'may be' if others else 'is'} {latest.name}. {self._mend(latest)}{rest}"

    def _mend(self, release: Release) -> str:
        python = find_python(self.python) if self.python else sys.executable
        steps = f'Set release: "{release.name}". ' if self._given not in (None, release.name) else ""
        if numbers(self.beamngpy) == numbers(release.beamngpy):
            return steps.strip()
        if not self.python and not self.beamngpy and release == NEWEST:
            return f"{steps}Run: pip install 'sdc-farm[beamng]'"
        steps += f"Run: {python} -m pip install beamngpy=={release.beamngpy}"
        return steps if self.python else f"{steps} (or do so in another environment, and name it as python)."


def _beamngpy_version(spec: BeamngSpec, node: str) -> str | None:
    """The version of beamngpy in the simulator's Python, if it is there."""
    python = installation.python_on(spec, node)
    if python is None:
        return Library().version
    factory = f"{Library.__module__}:Library"
    with closing(RemoteObject(python, factory, label=python, seconds=spec.launch_timeout)) as library:
        return library.call("version", seconds=spec.launch_timeout)


def _named_by_home(spec: BeamngSpec, node: str) -> str | None:
    home = installation.find_home(spec, node)
    return release_in(str(home), str(home.resolve()))
