"""The versions that a package declares for its generators, in a `versions.json` beside their modules.

The key `NAME` gives a generator's version. A key `NAME@VERSION` gives the `MODULE:OBJECT` of an earlier one,
which the package keeps so that the campaigns that it began can be finished.
"""

import json
from importlib.metadata import EntryPoint

from farm.core.user_code.installed import installed_generator
from farm.core.user_code.reference import split_reference
from farm.core.user_code.sources import Sources


def declared_version(generator: str) -> str | None:
    """The generator's version, if its package declares one."""
    return _declared(generator, "")


def earlier_generator(generator: str, version: str | None) -> EntryPoint | None:
    """The generator as it was at that version, if that is an earlier one which its package keeps."""
    value = _declared(generator, f"@{version}") if version else None
    return EntryPoint(generator, value, installed_generator(generator).group) if value else None


def _declared(generator: str, suffix: str) -> str | None:
    sources = None if split_reference(generator) else Sources.of(generator)
    if sources is None or not (file := sources.layout.file.with_name("versions.json")).is_file():
        return None
    value = json.loads(file.read_bytes()).get(installed_generator(generator).name + suffix)
    return str(value) if value else None
