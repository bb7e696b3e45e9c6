"""Which BeamNG.tech goes with the installed beamngpy."""

import re
from importlib.metadata import PackageNotFoundError, version

from farm.core.errors import InputError
from farm.driving.simulators.beamng.spec import BeamngSpec

# Each release of beamngpy speaks to exactly one of BeamNG.tech.
BEAMNGPY = "1.36"
BEAMNG = "0.39"

_RELEASE = re.compile(r"(?:BeamNG\.tech\.v|[/\\](?=0\.\d\d))(\d+\.\d+(?:\.\d+)*)[/\\]?$", re.IGNORECASE)


def beamngpy_version() -> str:
    """The installed beamngpy's version, if it is the one that the adapter is written for."""
    try:
        installed = version("beamngpy")
    except PackageNotFoundError:
        raise InputError("beamngpy is not installed. Run: pip install 'sdc-farm[beamng]'") from None
    if installed.split(".")[:2] != BEAMNGPY.split("."):
        raise InputError(
            f"beamngpy is {installed}, and the farm needs {BEAMNGPY}. Run: pip install 'sdc-farm[beamng]'"
        )
    return installed


def release_in(*paths: str) -> str | None:
    """The release that a home folder (`BeamNG.tech.v0.39.4.0`) or a user folder (`0.39`) is named after."""
    return next((found[1] for path in paths if (found := _RELEASE.search(path))), None)


def describe_version(spec: BeamngSpec, home: str, user_path: str) -> str:
    """The version that each test records, read from the folders: the protocol has no query for it."""
    release = release_in(home, user_path) or BEAMNG
    speed = f", speed factor {spec.speed_factor}" if spec.speed_factor else ""
    return f"BeamNG.tech {release} (beamngpy {beamngpy_version()}, {spec.steps_per_second} steps/s{speed})"


def pairing_advice(their_protocol: str) -> str:
    return (
        f"This BeamNG.tech speaks protocol {their_protocol}, which beamngpy {BEAMNGPY} does not. "
        f"Install BeamNG.tech {BEAMNG}."
    )
