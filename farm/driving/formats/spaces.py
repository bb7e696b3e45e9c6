"""A setup's space with the files that it names: its family, and its tables of parameters."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from farm.core.errors import InputError, suggest
from farm.core.text import read_text
from farm.core.user_code.loading import load_object
from farm.core.user_code.reference import split_reference
from farm.driving.formats.road_files.csv_files import named_rows
from farm.driving.formats.road_files.entry import RoadEntry, log
from farm.driving.formats.road_files.values import field_name, truth
from farm.driving.scenario.distributions import Distribution, distribution_of, is_number, rows_file
from farm.driving.scenario.families import FAMILIES, Family
from farm.driving.scenario.script import Scenario, setup_for
from farm.driving.scenario.setup import CONDITIONS, Setup
from farm.driving.scenario.space import Space

MAX_ROWS = 200_000
_MAX_TABLE_BYTES = 50 * 2**20


def family_of(reference: str) -> Family:
    """A built-in family, a function in a user's file, or an OpenSCENARIO file. Raises `InputError`."""
    if reference in FAMILIES:
        return FAMILIES[reference]
    if reference.lower().endswith(".xosc"):
        from farm.driving.formats.road_files.openscenario.reader import family_in

        return family_in(reference)
    if not (parts := split_reference(reference)):
        hint = suggest(reference, FAMILIES)
        raise InputError(f"Unknown scenario '{reference}'. {hint} Your own is FILE.py:OBJECT or FILE.xosc.")
    if not callable(function := load_object(reference)):
        raise InputError(f"{reference}: a family is a function that returns a farm.Scenario.")
    return Family.of(parts[1], function)


def space_of(setup: Setup) -> Space | None:
    """None for a setup without a `scenario`. Raises `InputError`."""
    if setup.scenario is None:
        return None
    family = family_of(setup.scenario)
    parameters, given = family.parameters_under(setup), dict[str, Any]()
    files = {name: file for name, entry in parameters.items() if (file := rows_file(name, entry))}
    if len(set(files.values())) > 1:
        raise InputError("Rows are drawn whole, so they must all come from one file.")
    for name, file in files.items():
        rows = [values for _, values in _table(file, family)]
        own = [known for known in (*CONDITIONS, *family.defaults) if field_name(known) == field_name(name)]
        for column in own or rows[0]:
            if column not in rows[0]:
                raise InputError(f"{file}: There is no column for '{column}'.")
            given[column] = Distribution.among("rows", [row[column] for row in rows])
    given |= {
        name: distribution_of(entry) or entry for name, entry in parameters.items() if name not in files
    }
    return Space(family, setup, given)


def driven_under(setup: Setup) -> list[tuple[Scenario, Setup]]:
    """What a simulator gets in the middle and at the ends of a space. Raises `InputError`."""
    space = space_of(setup)
    assert space is not None
    setups, causes = [], []
    places = space.at([[share] * space.dimensions for share in (0.5, 0, 1)], evenly=True)
    choices = [{name: one} for name, entry in space.items() if entry.kind == "choice" for one in entry.values]
    for values in (*places, *(places[0] | choice for choice in choices)):
        setup.under({name: value for name, value in space.completed(values).items() if name in CONDITIONS})
    for values in places:
        try:
            scenario = space.scenario(values)
            setups.append((scenario, setup_for(scenario, setup)))
        except InputError as error:  # Other values may do.
            causes.append(error)
    if not setups:
        raise causes[0]
    return setups


def tests_in_tables(paths: list[str], setup: Setup) -> list[RoadEntry]:
    """A test for each row of tables whose columns are parameters of the setup's family."""
    family = family_of(setup.scenario or "")
    space, entries = Space(family, setup, {}), []
    for path in paths:
        rows = list(_table(path, family))
        if absent := [
            f"{name} is {value}" for name, value in space.defaults.items() if name not in rows[0][1]
        ]:
            _say_once(
                f"{path}: Some parameters have no column, and keep their defaults: {', '.join(absent):.300}."
            )
        for count, (given_id, values) in enumerate(rows, 1):
            entry = RoadEntry.of_packed(given_id or f"{Path(path).stem}:{count}", space.pack(values))
            entries.append(replace(entry, extra={"parameters": values}) if entry.refusal else entry)
    return entries


def _table(path: str, family: Family) -> Iterator[tuple[str | None, dict[str, Any]]]:
    """Each row's id and parameters."""
    defaults = {name: Setup.model_fields[name].default for name in CONDITIONS} | family.defaults
    known = {field_name(name): name for name in defaults}
    table = named_rows(read_text(path, _MAX_TABLE_BYTES), path, lambda names: bool(known.keys() & set(names)))
    if table is None:
        raise InputError(f"{path}: No column is a parameter of {family.name}: {', '.join(family.defaults)}.")
    names, rows = table
    if twice := [known[name] for name in known if names.count(name) > 1]:
        raise InputError(f"{path}: There is more than one column for '{twice[0]}'.")
    if ignored := [name for name in names if name and name not in (*known, "id")]:
        _say_once(
            f"{path}: Ignoring these columns, no parameters of {family.name}: {', '.join(ignored):.200}."
        )
    count = 0
    for count, (place, fields) in enumerate(rows, 1):
        if count > MAX_ROWS:
            raise InputError(f"{path}: The table is over the limit of {MAX_ROWS:,} rows.")
        cells = {known[name]: fields.get(name) for name in names if name in known}
        yield (
            fields.get("id"),
            {name: _value(cell, defaults[name], f"{place}: {name}") for name, cell in cells.items()},
        )
    if not count:
        raise InputError(f"{path}: The table has no rows.")


def _value(cell: Any, default: Any, where: str) -> Any:
    """A cell as the kind of value that its parameter's default is."""
    if cell is None and default is not None:
        raise InputError(f"{where} is empty.")
    if isinstance(default, bool) and truth(cell) is not None:
        return truth(cell)
    if not is_number(cell) and (isinstance(default, int | float) or isinstance(cell, float)):
        raise InputError(f"{where} is {cell!r:.40}, not a number.")
    return cell


_say_once: Callable[[str], None] = lru_cache(log.warning)
