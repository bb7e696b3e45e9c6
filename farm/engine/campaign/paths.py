"""Ways to convert the paths in a campaign, as it is loaded or moves to another machine."""

import os
from collections.abc import Callable
from pathlib import Path

Convert = Callable[[str], str]


def relative_to(folder: Path) -> Convert:
    """Makes paths absolute."""
    return lambda path: str((folder / Path(path).expanduser()).resolve())


def moved(places: dict[str, str]) -> Convert:
    """Follows files and folders to their new places; the nearest one that holds a path counts."""

    def convert(path: str) -> str:
        for old in (Path(path), *Path(path).parents):
            if str(old) in places:
                return str(Path(places[str(old)], Path(path).relative_to(old)))
        return path

    return convert


def file_name(path: str) -> str:
    """The part of a path that is the same on every machine."""
    return path.replace("\\", "/").rpartition("/")[2]


def on_this_machine(path: str | None, folder: Path) -> str | None:
    """Anchor a path that is installed, not shipped. One that isn't here is left for its node to find."""
    if path and not path.startswith("~") and (folder / path).exists():
        # Not resolved: a virtual environment's Python is a link, and works only under its own name.
        return os.path.normpath(folder / path)
    return path
