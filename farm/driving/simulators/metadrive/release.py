"""The one release of MetaDrive that the farm drives, and whether this Python has it."""

import sys
from importlib.util import find_spec

from farm.core.errors import InputError

# `world` switches off the download of assets through a private method, which another release may lack.
RELEASE = "0.4.3"


def check_importable() -> None:
    """Raise `InputError`, with the way out, unless this Python has MetaDrive."""
    if find_spec("metadrive"):
        return
    install = f"pip install metadrive-simulator=={RELEASE}"
    if sys.version_info >= (3, 12):
        raise InputError(
            f"MetaDrive needs a Python below 3.12, and {sys.executable} is {sys.version.split()[0]}. "
            f"Make one with `python3.11 -m venv metadrive-env && metadrive-env/bin/{install}`, and name it: "
            "simulator: {kind: metadrive, python: ./metadrive-env}"
        )
    raise InputError(
        f"MetaDrive is not installed in {sys.executable}. Install the extra, with "
        f"`pip install 'sdc-farm[metadrive]'`, or name in `python:` an interpreter after `{install}`."
    )
