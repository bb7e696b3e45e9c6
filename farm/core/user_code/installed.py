"""What installed packages offer the farm through entry points: generators and simulators."""

import sys
from functools import lru_cache
from importlib.metadata import EntryPoint, EntryPoints, entry_points

from farm.core.errors import InputError, suggest


def installed(group: str) -> dict[str, EntryPoint]:
    """The entry points of one group, by name. None of them is imported."""
    return {point.name: point for point in sorted(_scan(tuple(sys.path)).select(group=group))}


def installed_generators() -> dict[str, EntryPoint]:
    """The generators that installed packages offer, the built-in ones among them, by name."""
    return installed("sdc_farm.generators")


def installed_generator(name: str) -> EntryPoint:
    """The installed generator of that name, in any letter case."""
    offered = installed_generators()
    point = offered.get(name) or {key.lower(): point for key, point in offered.items()}.get(name.lower())
    if point is not None:
        return point
    if name.lower().removesuffix(":").endswith(".py"):
        raise InputError(f"{name}: name the function or class too, as in {name.removesuffix(':')}:search.")
    raise InputError(f"Unknown generator '{name}'. {suggest(name, offered)} Your own is FILE.py:OBJECT.")


@lru_cache(maxsize=16)
def _scan(import_path: tuple[str, ...]) -> EntryPoints:
    """Read every package's metadata. That is slow, so one scan of an import path serves all groups."""
    found = entry_points()
    return EntryPoints(
        point
        for group in found.groups
        if group.startswith("sdc_farm.")
        for point in found.select(group=group)
    )
