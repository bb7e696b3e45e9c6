"""Suites and labelled tests, from anything that holds roads."""

import logging
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from pydantic import ValidationError

from farm.core.errors import InputError, suggest
from farm.driving.formats.road_files.folders import is_results_folder
from farm.driving.formats.road_files.roads import RoadEntry, read_roads
from farm.driving.formats.road_files.values import field_name, number
from farm.driving.scenario.setup import Setup
from farm.regression.case import Case

log = logging.getLogger(__name__)

_SETUP_FIELDS = ("lane_width_m", "speed_limit_kmh", "aggression", "oob_tolerance")


def read_suite(paths: Sequence[str]) -> list[Case]:
    """Every road, without any result that its file records."""
    return [Case(case.id, case.points, setup=case.setup) for case in map(_case, read_roads(*paths))]


def read_labelled(paths: Sequence[str], where: Sequence[str] = ()) -> list[Case]:
    """The tests that passed or failed, and that meet every `COLUMN=VALUE` condition."""
    entries = read_roads(*paths)
    for condition in where:
        entries = _matching(entries, condition)
    cases = [case for case in map(_case, entries) if case.failed is not None]
    if len(cases) < len(entries):
        left_out = f"{len(entries) - len(cases)} of {len(entries)}"
        log.warning("%s: Left out %s tests, whose outcome is not pass or fail.", ", ".join(paths), left_out)
    return cases


def labelling_simulator(paths: Sequence[str]) -> str:
    """The simulator that made the labels. Only a results folder says."""
    from farm.driving.results.folder import ResultsFolder

    names = (
        ResultsFolder.open(path).simulator if is_results_folder(path) else "not stated" for path in paths
    )
    return ", ".join(dict.fromkeys(names))


def _case(entry: RoadEntry) -> Case:
    group, duration_s = entry.extra.get("group"), entry.duration_s
    return Case(
        entry.id,
        np.empty((0, 2)) if entry.points is None else entry.points,
        {"pass": False, "fail": True}.get(entry.outcome or ""),
        duration_s if duration_s is not None and duration_s >= 0 else None,
        None if group in (None, "") else str(group),
        _setup(tuple((name, entry.extra[name]) for name in _SETUP_FIELDS if name in entry.extra)),
    )


@lru_cache(maxsize=256)
def _setup(fields: tuple[tuple[str, object], ...]) -> Setup | None:
    """The setup that a file names, if it makes sense: it is only a hint, which the labels can overrule."""
    try:
        return Setup.model_validate(dict(fields)) if fields else None
    except ValidationError:
        return None


def _matching(entries: list[RoadEntry], condition: str) -> list[RoadEntry]:
    written, equals, wanted = (part.strip() for part in condition.partition("="))
    column = field_name(written)
    if not equals:
        raise InputError(f"--where {condition}: write COLUMN=VALUE.")
    columns = {name for entry in entries for name in entry.extra}
    if column not in columns:
        hint = suggest(column, columns) if columns else ""
        raise InputError(f"--where {condition}: the tests have no such column. {hint}".strip())
    values = [entry.extra.get(column) for entry in entries]
    figure = number(wanted)
    kept = [
        entry
        for entry, value in zip(entries, values, strict=True)
        if str(value) == wanted or (figure is not None and number(value) == figure)
    ]
    if not kept:
        choices = list(dict.fromkeys(map(str, values)))[:20]
        raise InputError(f"--where {condition}: no test has that value. {suggest(wanted, choices)}")
    return kept
