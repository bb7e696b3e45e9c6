"""How a campaign names an object in a user's file: `FILE.py:OBJECT`."""

from __future__ import annotations  # An agent's own Python imports this too.

from collections.abc import Callable
from pathlib import Path

from farm.core.errors import InputError


def split_reference(reference: str) -> tuple[str, str] | None:
    """Split `FILE.py:OBJECT`; None for the name of something installed."""
    path, _, name = reference.rpartition(":")
    return (path, name) if path.lower().endswith(".py") and name else None


def check_reference(reference: str) -> None:
    """Raise `InputError` unless this is `FILE.py:OBJECT` and the file exists. Nothing is imported."""
    parts = split_reference(reference)
    if not parts:
        raise InputError(f"Write '{reference}' as FILE.py:OBJECT.")
    if not Path(parts[0]).is_file():
        raise InputError(f"{parts[0]}: no such file.")


def convert_reference(reference: str, convert: Callable[[str], str]) -> str:
    """The reference with its file's path converted. The name of something installed stays."""
    parts = split_reference(reference)
    return f"{convert(parts[0])}:{parts[1]}" if parts else reference


def folders_of(reference: str) -> list[str]:
    """The folder to ship: the file's, or the one above its package. Empty if installed."""
    parts = split_reference(reference)
    if not parts:
        return []
    folder = Path(parts[0]).parent
    while (folder / "__init__.py").is_file():
        folder = folder.parent
    return [str(folder)]
