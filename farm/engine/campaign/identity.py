"""Compares identities: what must agree for a setup's results to be put together.

A track says what an identity holds (`Track.identities`). Each is a mapping from a part's name, as a message
would give it, to a value that JSON can carry.
"""

import json
from collections.abc import Mapping
from typing import Any

Identity = dict[str, Any]

# Stands for a part that a folder didn't record, or whose files are gone.
UNKNOWN = "unknown"


def differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The parts that are known to differ."""
    return [part for part in old if part in new and UNKNOWN != old[part] != new[part] != UNKNOWN]


def unchecked(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The parts of which it can't be told whether they differ."""
    return [part for part in old if UNKNOWN in (old[part], new.get(part))]


def key_of(identity: Mapping[str, Any]) -> str:
    """Text that is equal for equal identities."""
    return json.dumps(identity, sort_keys=True)
