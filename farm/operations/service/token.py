"""Where a user keeps a token: the farm's own, which is Ray's too, or a personal one from `farm token`."""

import os
import secrets
from pathlib import Path

from farm.core.errors import InputError
from farm.core.text import read_text

PERSONAL_PREFIX = "sdcf_"
_SHORTEST = 16


def default_path() -> Path:
    """Where Ray keeps a user's token."""
    return Path.home() / ".ray" / "auth_token"


def find_token(path: Path | None = None) -> str | None:
    """From the file given, RAY_AUTH_TOKEN, the file in RAY_AUTH_TOKEN_PATH or Ray's default file."""
    if path is None and os.environ.get("RAY_AUTH_TOKEN"):
        return _checked(os.environ["RAY_AUTH_TOKEN"], "RAY_AUTH_TOKEN")
    named = path or os.environ.get("RAY_AUTH_TOKEN_PATH")
    if not named and not default_path().is_file():
        return None
    file = Path(named or default_path())
    return _checked(read_text(file), str(file))


def create_token() -> str:
    """Make the user's default token."""
    token = secrets.token_hex(32)
    write_private(default_path(), token)
    return token


def write_private(path: Path, text: str) -> None:
    """Write a file that only this user can read."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(
        os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8"
    ) as file:
        file.write(text)


def _checked(text: str, where: str) -> str:
    token = text.strip()
    if len(token) < _SHORTEST or not (token.isascii() and token.isprintable()) or " " in token:
        raise InputError(f"{where}: a token is one word of at least {_SHORTEST} letters and digits.")
    return token
