"""Recordings from a pair of Parquet files, or from a results folder."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from farm.core.errors import InputError
from farm.core.text import read_bytes
from farm.driving.analysis.calibration.recording import Recording, Track
from farm.driving.formats.road_files.parquet_files import MAX_VALUES
from farm.driving.formats.road_files.values import field_name
from farm.driving.oracle.trace import unpack
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from farm.engine.results.layout import MANIFEST
from farm.engine.results.store import is_uri

_SETUP_COLUMNS = ("lane_width_m", "speed_limit_kmh", "aggression", "oob_tolerance")
_TRACK_COLUMNS = ("t", *Track._fields)


def read_recordings(locations: Sequence[str], any_simulator: bool = False) -> list[Recording]:
    """The passed and failed tests of results folders, folders of Parquet files, or such files.

    Roads that would be invalid on any map, and tests whose setup is unknown, are left out.
    """
    recordings: list[Recording] = []
    files = []
    for location in dict.fromkeys(locations):
        if is_uri(location) or Path(location, MANIFEST).is_file():
            recordings += _from_results(ResultsFolder.open(location), any_simulator)
        elif Path(location).is_dir():
            recordings += _from_files(_pair_in(Path(location)))
        else:
            files.append(Path(location))
    if files:
        recordings += _from_files(files)
    kept = [one for one in recordings if _well_formed(one.road)]
    if not kept:
        raise InputError(f"{', '.join(locations)}: there is no passed or failed test on a valid road.")
    return kept


def _well_formed(road: Road) -> bool:
    margin = road.length_m + road.lane_width_m + 1
    return validate(road.points - road.points[0] + margin, 2 * margin, road.lane_width_m).valid


def _from_results(folder: ResultsFolder, any_simulator: bool) -> Iterator[Recording]:
    if not any_simulator and not folder.simulator.lower().startswith("beamng"):
        raise InputError(
            f"{folder.store}: these tests ran on '{folder.simulator}', not on BeamNG, so a fit to them "
            "says nothing about BeamNG. Pass --any-simulator to fit them all the same."
        )
    runs = [key for key in folder.runs() if not folder.campaign.setups[key.setup].agent]
    if not runs:
        raise InputError(f"{folder.store}: an agent drove every test, and a profile models BeamNG.AI.")
    for key in runs:
        setup = folder.campaign.setups[key.setup]
        for number, points, finding, *_ in folder.records(key):
            if finding.outcome not in ("pass", "fail") or finding.failure not in (None, "lane_departure"):
                continue
            name, track = f"{key}/{number}", None
            road = _road(np.frombuffer(points).reshape(-1, 2), setup, f"{folder.store}, test {name}")
            if finding.trace:
                columns = unpack(finding.trace).columns()
                unknown = np.full(len(columns["t"]), np.nan)
                track = _track(np.array([columns.get(column, unknown) for column in _TRACK_COLUMNS]))
            failed = finding.outcome == "fail"
            yield Recording(name, key.setup, str(key), road, setup, failed, finding.max_oob, track)


def _pair_in(folder: Path) -> list[Path]:
    files = {file.name.lower(): file for file in folder.iterdir()}
    if "tests.parquet" not in files:
        raise InputError(f"{folder}: there is neither a tests.parquet nor a results folder's {MANIFEST}.")
    return [files[name] for name in ("tests.parquet", "traces.parquet") if name in files]


def _from_files(files: list[Path]) -> Iterator[Recording]:
    tables = {file: _read_table(file) for file in files}
    tests = [file for file, table in tables.items() if "road_points" in table.column_names]
    if not tests:
        raise InputError(f"{files[0]}: no column is named road_points. Give the tests as well as the traces.")
    tracks: dict[str, Track | None] = {}
    for file in tables.keys() - tests:
        tracks |= _tracks(file, tables[file])
    for file in tests:
        _require(file, tables[file], "id", "outcome")
        for number, row in enumerate(tables[file].to_pylist(), 1):
            if recording := _from_row(row, tracks, file.stem, f"{file}, row {number}"):
                yield recording


def _read_table(file: Path) -> pa.Table:
    data = read_bytes(file)
    try:
        parquet = pq.ParquetFile(pa.BufferReader(data))
        groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
        if sum(group.column(i).num_values for group in groups for i in range(group.num_columns)) > MAX_VALUES:
            raise InputError(f"{file}: the table is over the limit of {MAX_VALUES:,} values.")
        table = parquet.read(use_threads=False)
        table.validate(full=True)
        names = [field_name(name) for name in table.column_names]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file}: this is not a sound Parquet file ({str(error).strip():.200}).") from None
    if len(set(names)) < len(names):
        raise InputError(f"{file}: two columns have the same name.")
    return table.rename_columns(names)


def _require(file: Path, table: pa.Table, *columns: str) -> None:
    if missing := [name for name in columns if name not in table.column_names]:
        raise InputError(f"{file}: these columns are missing: {', '.join(missing)}.")


def _tracks(file: Path, table: pa.Table) -> dict[str, Track | None]:
    _require(file, table, "id", "t", "x", "y")
    values = np.full((len(_TRACK_COLUMNS), len(table)), np.nan)
    for row, name in zip(values, _TRACK_COLUMNS, strict=True):
        try:
            row[:] = table[name].cast(pa.float64()).to_numpy() if name in table.column_names else np.nan
        except pa.ArrowException:
            raise InputError(f"{file}: the column {name} must hold numbers.") from None
    rows: dict[str, list[int]] = {}
    for number, name in enumerate(table["id"].to_pylist()):
        rows.setdefault(str(name), []).append(number)
    return {name: _track(values[:, numbers]) for name, numbers in rows.items()}


def _track(values: np.ndarray) -> Track | None:
    values = np.where(np.isfinite(values), values, np.nan)
    values = values[:, np.isfinite(values[:3]).all(axis=0)]
    in_order = np.ascontiguousarray(values[1:, values[0].argsort(kind="stable")])
    return Track(*in_order) if values.shape[1] > 1 else None


def _from_row(
    row: dict[str, Any], tracks: dict[str, Track | None], stem: str, where: str
) -> Recording | None:
    outcome = str(row["outcome"]).strip().lower()
    if outcome not in ("pass", "fail"):
        return None
    given = {name: _number(row, name, where) for name in _SETUP_COLUMNS if name in row}
    max_oob = _number(row, "max_oob", where)
    if max_oob is not None and not -1e-6 <= max_oob <= 1 + 1e-6:
        raise InputError(f"{where}: max_oob is {max_oob:g}; it is a share, from 0 to 1.")
    # Whatever its tolerance was, such a test would have passed at the usual one.
    usual = _setup().oob_tolerance
    if given.get("oob_tolerance") is None and outcome == "pass" and max_oob is not None and max_oob <= usual:
        given["oob_tolerance"] = usual
    if any(value is None for name, value in given.items() if name != "speed_limit_kmh"):
        return None
    try:
        setup = _setup(**given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"{where}: {fault['loc'][0]}: {fault['msg']}.") from None
    name, source = str(row["id"]), str(row.get("source") or stem)
    group = source if row.get("group") is None else str(row["group"])
    road = _road(row["road_points"], setup, where)
    return Recording(name, source, group, road, setup, outcome == "fail", max_oob, tracks.get(name))


@lru_cache(maxsize=64)
def _setup(**values: float | None) -> Setup:
    return Setup.model_validate(values)


def _number(row: dict[str, Any], name: str, where: str) -> float | None:
    try:
        value = math.nan if row.get(name) is None else float(row[name])
    except (TypeError, ValueError):
        raise InputError(f"{where}: {name} is {row[name]!r:.40}, not a number.") from None
    return None if math.isnan(value) else value


def _road(points: Any, setup: Setup, where: str) -> Road:
    try:
        return Road.from_points(points, setup.lane_width_m)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
