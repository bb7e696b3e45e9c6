"""Tells which beamngpy a Python has."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path


class Library:
    """The installed beamngpy, whose `version` is None if there is none. Importing it would take seconds."""

    def __init__(self) -> None:
        found = find_spec("beamngpy")
        file = Path(found.origin).with_name("version.txt") if found and found.origin else None
        self.version = file.read_text(encoding="utf-8").strip() if file and file.is_file() else None
