"""The conditions that files record beside their roads. They are the default of every command that drives."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.driving.formats.road_files.csv_files import named_rows
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.scenario.setup import Setup

log = logging.getLogger(__name__)

RUN_FILE = "farm_run.json"
# Each key of a setup, and the flag that overrides it.
CONDITIONS = {
    "map_size": "--map-size",
    "lane_width_m": "--lane-width",
    "speed_limit_kmh": "--speed-limit",
    "aggression": "--aggression",
    "oob_tolerance": "--oob-tolerance",
    "friction": "--friction",
    "look": "--look",
}
# Recorded only where they are set.
_SENSING = ("light", "visibility_m", "worn_markings", "noise_m", "delay_s")
RECORDED = (*CONDITIONS, *_SENSING)


def setups_of(entries: Sequence[RoadEntry], flags: Setup) -> list[Setup]:
    """Each road's setup: what `flags` was given, or else what the road's file records."""

    @cache
    def setup(recorded: tuple[tuple[str, Any], ...]) -> Setup:
        return flags.replacing(**dict(recorded))

    return [setup(tuple(recorded.items())) for recorded in _recorded(entries, flags)]


def shared_setup(entries: Sequence[RoadEntry], flags: Setup) -> Setup:
    """One setup for all the roads. Raises `InputError` where their files disagree, and no flag decides."""
    first: dict[str, tuple[Any, RoadEntry]] = {}
    for entry, recorded in zip(entries, _recorded(entries, flags), strict=True):
        for name, value in recorded.items():
            known, other = first.setdefault(name, (value, entry))
            if value != known:
                raise InputError(
                    f"The roads record different conditions: {name} is {known} for {other.id}, and {value} "
                    f"for {entry.id}. Give these roads apart"
                    + (f", or choose one with {CONDITIONS[name]}." if name in CONDITIONS else ".")
                )
    return flags.replacing(**{name: value for name, (value, _) in first.items()})


def conditions_in(setup: Setup) -> dict[str, Any]:
    """What a file of roads records of a setup."""
    unusual = [name for name in setup.unusual if name in _SENSING]
    return {name: getattr(setup, name) for name in (*CONDITIONS, *unusual)}


def under_flags(entry: RoadEntry, flags: Setup) -> RoadEntry:
    """The entry with the flags in place of its scenario's own conditions."""
    if not entry.scenario or not (overridden := entry.scenario.conditions.keys() & flags.model_fields_set):
        return entry
    given = {name: getattr(flags, name) for name in overridden}
    parameters = {name: given.get(name, value) for name, value in entry.scenario.parameters.items()}
    changed = entry.scenario.replacing(conditions=entry.scenario.conditions | given, parameters=parameters)
    return replace(entry, scenario=changed)


def recorded_beside(folder: Path) -> dict[str, Any]:
    """The conditions in the side files of a run in the competition's layout. Damaged ones have none."""
    fields: dict[str, Any] = {}
    with suppress(InputError):
        fields |= only_row(folder / "experiment_description.csv")
    with suppress(InputError):
        fields |= speed_limit_of_2021(only_row(folder / "generation_stats.csv"))
    with suppress(InputError, ValueError, LookupError, TypeError):
        run = json.loads(read_text(folder / RUN_FILE))
        fields |= run["campaign"]["setups"][run["key"][1]]
    return {name: fields[name] for name in RECORDED if name in fields}


def speed_limit_of_2021(statistics: dict[str, Any]) -> dict[str, None]:
    """That pipeline, whose statistics lack this column, passed on km/h as m/s: no limit took effect."""
    return {"speed_limit_kmh": None} if statistics and "real_time_generation" not in statistics else {}


def only_row(path: Path) -> dict[str, Any]:
    """The fields of one of the competition's tables of a single row."""
    expected = {"test_generated", "total_oob", "executor", "module_name", "class_name", "map_size"}
    table = named_rows(
        read_text(path), str(path), lambda names: len(names) > 1 and bool(expected & set(names))
    )
    if not table or not (row := next(table[1], None)):
        raise InputError(f"{path}: Expected the competition's header and one row.")
    return row.fields


def _recorded(entries: Sequence[RoadEntry], flags: Setup) -> list[dict[str, Any]]:
    """For each road, the conditions that it records and the flags leave open."""

    @cache
    def checked(name: str, value: Any) -> list[tuple[str, Any]]:
        try:
            return [(name, getattr(Setup.model_validate({name: value}), name))]
        except ValidationError:
            if value is not None:
                log.warning(
                    "A file records a %s of %.40r, which no setup can have; ignoring it.", name, value
                )
            return []

    names = [name for name in RECORDED if name not in flags.model_fields_set]
    return [
        dict(pair for name in names if name in entry.extra for pair in checked(name, entry.extra[name]))
        for entry in entries
    ]
