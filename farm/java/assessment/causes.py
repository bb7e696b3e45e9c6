"""Telling from javac's and the tests' words that the classpath is at fault, and not the tests."""

import re
from collections.abc import Iterable

MOCK_MAKER = "Mockito's inline mock maker"

_MISSING = (
    (r"error: package ([\w.]+) does not exist", "package {0}"),
    (r"symbol: +class (\w+)\s+location: package ([\w.]+)", "class {1}.{0}"),
    (r"class file for ([\w.$]+) not found", "class {0}"),
    (r"(?:NoClassDefFoundError|ClassNotFoundException): (?!Could not)([\w$]+(?:[./][\w$]+)+)", "class {0}"),
    (
        r"does not support the creation of (?:static|construction) mocks|Cannot mock/spy[\s\S]*?final",
        MOCK_MAKER,
    ),
    (r"Could not initialize (?:plugin: interface org\.mockito\.plugins\.MockMaker|inline Byte)", MOCK_MAKER),
)


def missing_from_classpath(messages: Iterable[str]) -> list[str]:
    """What the messages miss, such as `package org.mockito`. A package stands for all that is below it."""
    found = {
        wording.format(*match.groups()).replace("/", ".")
        for message in messages
        for pattern, wording in _MISSING
        for match in re.finditer(pattern, message)
    }
    packages = [cause.removeprefix("package ") + "." for cause in found if cause.startswith("package ")]
    # javac takes `Outer.Inner` for a package once it has missed `Outer`.
    real = (cause for cause in found if not re.match(r"package (\w+\.)*[A-Z]", cause))
    return sorted(cause for cause in real if not cause.partition(" ")[2].startswith(tuple(packages)))


def remedy(cause: str) -> str:
    """The option that would supply what is missing."""
    if cause == MOCK_MAKER or "org.mockito" in cause:
        return "--maven org.mockito:mockito-inline:4.11.0"
    if re.match(r"\w+ (sun|com\.sun|jdk|java)\.", cause):
        return "--java 8"
    return "--classpath JAR"
