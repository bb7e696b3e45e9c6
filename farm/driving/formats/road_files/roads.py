"""Roads from any file or folder that holds them."""

import logging
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from farm.core.errors import InputError
from farm.core.text import decode, read_bytes
from farm.driving.formats.road_files.conditions import recorded_beside
from farm.driving.formats.road_files.csv_files import csv_rows
from farm.driving.formats.road_files.entry import NoRoads, Row, entry_of
from farm.driving.formats.road_files.entry import RoadEntry as RoadEntry
from farm.driving.formats.road_files.folders import files_under, is_results_folder, simulation_named_by
from farm.driving.formats.road_files.json_files import json_rows
from farm.driving.formats.road_files.json_values import is_json
from farm.driving.formats.road_files.point_layouts import with_plain_points

log = logging.getLogger(__name__)

_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
_OLD_TEST = re.compile(r"test\.\d+\.json", re.IGNORECASE)


def read_roads(*paths: str | os.PathLike[str]) -> list[RoadEntry]:
    """Every road of the files and folders, in order and with unique ids. Raises InputError.

    A road with bad points is an entry like any other, which validates as invalid.
    """
    found: list[tuple[str, RoadEntry]] = []
    beside = cache(recorded_beside)
    for path in [os.fspath(given) for given in paths]:
        is_folder = Path(path).is_dir() and not is_results_folder(path)
        entries = list(
            _folder_entries(Path(path)) if is_folder else ((path, each) for each in _entries(path))
        )
        if not entries:
            raise InputError(f"{path}: No roads found.")
        for file, entry in entries:
            if _OLD_TEST.fullmatch((place := Path(path, file) if is_folder else Path(file)).name):
                entry.extra.update(beside(place.parent))
        found += entries
    return _with_unique_ids(found)


def read_rows(path: str) -> Iterator[Row]:
    """The roads of one file or results folder, with all their fields."""
    return with_plain_points(_rows_by_format(path), path)


def _rows_by_format(path: str) -> Iterator[Row]:
    """The contents decide the format, rather than the name."""
    # PyArrow and Shapely are imported only for the files that need them.
    if is_results_folder(path):
        from farm.driving.formats.road_files.parquet_files import results_rows

        return results_rows(path)
    if (suffix := Path(path).suffix.lower()) == ".xosc":
        from farm.driving.formats.road_files.openscenario.reader import openscenario_rows

        return openscenario_rows(path)
    data = read_bytes(path)
    if data.startswith(b"PAR1") or suffix == ".parquet":
        from farm.driving.formats.road_files.parquet_files import parquet_rows

        return parquet_rows(data, path)
    if data.startswith((b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: This is an archive or a workbook; unpack it, or save the sheet as CSV.")
    text = decode(data, path)
    del data
    if not text or text.isspace():
        raise InputError(f"{path}: The file is empty.")
    if re.match(r"\s*<", text) or suffix == ".xodr":
        from farm.driving.formats.road_files.opendrive.reader import opendrive_rows

        return opendrive_rows(text, path)
    return json_rows(text, path) if suffix in _JSON_SUFFIXES or is_json(text) else csv_rows(text, path)


def _entries(path: str) -> list[RoadEntry]:
    """A road without an id is named after its file, and numbered if the file has several."""
    try:
        entries, stem = [entry_of(row, "") for row in read_rows(path)], Path(path).stem
    except MemoryError:
        raise InputError(f"{path}: Its roads don't fit into memory. Split the file.") from None
    return [
        entry if entry.id else replace(entry, id=stem if len(entries) == 1 else f"{stem}:{count}")
        for count, entry in enumerate(entries, 1)
    ]


def _folder_entries(folder: Path) -> Iterator[tuple[str, RoadEntry]]:
    simulations: set[str | None] = set()
    for path in files_under(folder):
        if path.parent.name in simulations:
            continue
        try:
            entries = _entries(str(path))
        except NoRoads as error:
            log.warning("Skipped %s", error)
            continue
        simulations.update(simulation_named_by(entry) for entry in entries)
        yield from ((path.relative_to(folder).as_posix(), entry) for entry in entries)


def _with_unique_ids(found: list[tuple[str, RoadEntry]]) -> list[RoadEntry]:
    """An id that several files use gets the file's name in front; any that still repeats gets a number."""
    files = Counter(name for _, name in {(file, entry.id) for file, entry in found})
    names = [entry.id if files[entry.id] == 1 else f"{file}:{entry.id}" for file, entry in found]
    taken, entries = set(names), []
    seen: Counter[str] = Counter()
    for name, (_, entry) in zip(names, found, strict=True):
        seen[name] += 1
        unique = name
        if seen[name] > 1:
            while (unique := f"{name}#{seen[name]}") in taken:
                seen[name] += 1
        entries.append(entry if unique == entry.id else replace(entry, id=unique))
    return entries
