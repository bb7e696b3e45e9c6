"""Reading `benchmarks.list`, the property list in which the competition names its subjects."""

import re
from pathlib import Path
from typing import Any

from farm.core.errors import InputError, suggest
from farm.core.text import read_text

_MAX_BYTES = 20 * 2**20
_KEYS = ("src", "bin", "classes", "classpath")
_TOKEN = re.compile(
    r'(?://|#)[^\n]*|/\*.*?\*/|(?P<token>"[^"\n]*"|[{}()=;,]|[^\s{}()=;,"][^\n{}()=;,]*)', re.DOTALL
)
_MARKS = frozenset("{}()=;,")


def read_benchmarks(path: Path) -> dict[str, dict[str, Any]]:
    """Each entry as the keys of a campaign's subject."""
    tokens = _Tokens(path)
    subjects: dict[str, dict[str, Any]] = {}
    while tokens.next != "{" and tokens.next and tokens.next not in _MARKS:
        tokens.word()  # A title.
    tokens.take("{")
    while tokens.skip_separators() != "}":
        if tokens.next in subjects:
            raise tokens.error(f"'{tokens.next}' is given twice")
        name = tokens.word()
        subjects[name] = _entry(name, tokens)
    tokens.take("}")
    if tokens.skip_separators():
        raise tokens.error(f"'{tokens.next}' stands after the last brace")
    if not subjects:
        raise tokens.error("the list is empty")
    return subjects


class _Tokens:
    def __init__(self, path: Path) -> None:
        self._path, self._text = path, read_text(path, _MAX_BYTES)
        self._rest = (found for found in _TOKEN.finditer(self._text) if found["token"])
        self.next, self._at = "", 0
        self._advance()

    def take(self, mark: str) -> None:
        if self.next != mark:
            raise self._expected(f"'{mark}'")
        self._advance()

    def word(self) -> str:
        word = self.next
        if not word or word in _MARKS:
            raise self._expected("a name or path")
        self._advance()
        return word.strip('"')

    def skip_separators(self) -> str:
        while self.next in (";", ","):
            self._advance()
        return self.next

    def error(self, cause: str) -> InputError:
        line = self._text.count("\n", 0, self._at) + 1
        return InputError(f"{self._path}, line {line}: {cause.rstrip('.')}.".replace("?.", "?"))

    def _expected(self, what: str) -> InputError:
        return self.error(f"expected {what}, but found {repr(self.next[:60]) if self.next else 'the end'}")

    def _advance(self) -> None:
        found = next(self._rest, None)
        self.next, self._at = (found["token"].strip(), found.start()) if found else ("", self._at)


def _entry(name: str, tokens: _Tokens) -> dict[str, Any]:
    values: dict[str, list[str]] = {}
    tokens.take("=")
    tokens.take("{")
    while tokens.skip_separators() != "}":
        if tokens.next and (key := tokens.next.lower()) not in _KEYS:
            raise tokens.error(f"unknown key '{tokens.next}'. {suggest(key, _KEYS)}")
        if tokens.next.lower() in values:
            raise tokens.error(f"{name} has '{tokens.next}' twice")
        key = tokens.word().lower()
        tokens.take("=")
        values[key] = _items(tokens) if tokens.next == "(" else [tokens.word()]
    if lacking := [key for key in ("bin", "classes") if not values.get(key)]:
        raise tokens.error(f"{name} lacks '{lacking[0]}'")
    tokens.take("}")
    return {
        "classpath": list(dict.fromkeys([*values["bin"], *values.get("classpath", [])])),
        "classes": values["classes"],
        "sources": next(iter(values.get("src", [])), None),
    }


def _items(tokens: _Tokens) -> list[str]:
    items = []
    tokens.take("(")
    while tokens.skip_separators() != ")":
        items.append(tokens.word())
    tokens.take(")")
    return items
