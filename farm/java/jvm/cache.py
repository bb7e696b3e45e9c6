"""The folders that are made once on a machine, and shared by all its runs."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import platformdirs
from filelock import FileLock


def cached(kind: str, key: object, make: Callable[[Path], None]) -> Path:
    """The folder for a key, which `make` fills if it isn't there. It appears whole or not at all."""
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
    folder = platformdirs.user_cache_path("sdc-farm") / "java" / kind / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():
                draft = folder.with_suffix(".draft")
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                make(draft)
                draft.rename(folder)
    return folder


def digest_of(path: Path) -> str:
    """The SHA-256 of a file, or of a folder's files and their names."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    files = [
        (file.relative_to(path).as_posix(), digest_of(file)) for file in path.rglob("*") if file.is_file()
    ]
    return hashlib.sha256(repr(sorted(files)).encode()).hexdigest()
