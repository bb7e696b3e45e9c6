"""Takes the files that sandboxed code has left."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

MAX_BYTES = 500 * 2**20
MAX_ENTRIES = 20_000

_MAX_DEPTH = 32


def copy_plain_files(folder: Path, make_target: Callable[[], Path]) -> list[str]:
    """Copy a folder's plain files, and say what was left out. Call only once the sandbox has ended.

    A link would be followed with the farm's rights, and a pipe would block whoever reads it.
    """
    notes: list[str] = []
    total = 0
    for count, entry in enumerate(_entries(folder, 1)):
        name = Path(entry.path).relative_to(folder).as_posix()
        if count >= MAX_ENTRIES:
            return [*notes, f"Only the first {MAX_ENTRIES:,} files and folders are kept."]
        if entry.is_dir(follow_symlinks=False):
            continue
        if not entry.is_file(follow_symlinks=False) or not name.isprintable() or "\\" in name:
            notes.append(f"{name!a} is not kept: it is not a plain file with a plain name.")
            continue
        try:
            if total + (size := entry.stat().st_size) > MAX_BYTES:
                notes.append(f"{name} is not kept: the files may have {MAX_BYTES // 2**20} MB together.")
                continue
            total += size
            target = make_target() / name
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(entry.path, target)
        except PermissionError:
            notes.append(f"{name} is not kept: it can't be read.")
    return notes


def _entries(folder: Path, depth: int) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            yield entry
            if entry.is_dir(follow_symlinks=False) and depth < _MAX_DEPTH:
                yield from _entries(Path(entry.path), depth + 1)
