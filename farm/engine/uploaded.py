"""A tool that an author has uploaded, as one file or as a folder zipped in whatever way."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from farm.core.errors import InputError
from farm.engine.bundle import Room, contents, unbundle
from farm.engine.campaign.paths import file_name


def unpack_upload(content: bytes, filename: str, folder: Path, max_bytes: int) -> str:
    """Put an upload into a new folder. Returns a name for the tool."""
    given = Path(re.sub(r"[^\w.-]|^\.*$", "_", file_name(filename))[-100:])
    folder.mkdir(parents=True)
    if given.suffix.lower() != ".zip":
        (folder / given).write_bytes(content)
        return given.stem
    unbundle(content, folder, Room(max_bytes))
    # What a Mac adds to a zip.
    shutil.rmtree(folder / "__MACOSX", ignore_errors=True)
    for file in filter(Path.is_file, [*folder.rglob("._*"), *folder.rglob(".DS_Store")]):
        file.unlink()
    return given.stem


def find_file(folder: Path, named: str, is_wanted: Callable[[Path], bool], advice: str) -> Path:
    """The wanted file whose path ends as `named` does, or without a name the only one."""
    files = [file for file in contents(folder) if (folder / file).is_file() and is_wanted(file)]
    parts = Path(named.replace("\\", "/")).parts
    found = [file for file in files if file.parts == parts] or [
        file for file in files if not parts or file.parts[-len(parts) :] == parts
    ]
    if len(found) != 1:
        raise InputError(f"{advice} The upload has {', '.join(map(Path.as_posix, files[:10])) or 'none'}.")
    return folder / found[0]


def python_project(folder: Path, script: Path) -> dict[str, str]:
    """A script's `root` within an upload, below any folders that only wrap it, and any `pip`."""
    root = folder
    while len(inside := list(root.iterdir())) == 1 and inside[0].is_dir():
        if (inside[0] / "__init__.py").exists():
            break
        root = inside[0]
    above = [parent for parent in script.parents if parent.is_relative_to(folder)]
    lists = [file for parent in above for file in parent.iterdir() if file.name.lower() == "requirements.txt"]
    return {"root": str(root)} | ({"pip": str(lists[0])} if lists else {})
