"""The parameters of stored scenarios, as columns."""

from collections.abc import Mapping
from typing import Any

import orjson
import pyarrow as pa

from farm.driving.campaign.campaign import Campaign
from farm.driving.results.schema import TESTS
from farm.driving.scenario.distributions import Distribution, distribution_of, is_number, rows_file
from farm.driving.scenario.families import FAMILIES
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.section import normal_key


def parameters_in(tests: pa.Table) -> list[dict[str, Any]]:
    """Each test's parameters; none for a bare road."""
    return [
        orjson.loads(text).get("parameters", {}) if text else {} for text in tests["scenario"].to_pylist()
    ]


def varied_in(setup: Setup) -> dict[str, Distribution]:
    """How a setup varies its parameters, by their normal keys. No file is read, so rows have no values."""
    given = (
        FAMILIES[setup.scenario].parameters_under(setup) if setup.scenario in FAMILIES else setup.parameters
    )
    entries = {
        normal_key(name): Distribution("rows") if rows_file(name, entry) else distribution_of(entry)
        for name, entry in given.items()
    }
    return {name: entry for name, entry in entries.items() if entry}


def declared_parameters(campaign: Campaign) -> dict[str, bool]:
    """The parameters that show without loading a user's file, and whether each is a number.

    All files have these.
    """
    samples: list[dict[str, Any]] = []
    for setup in campaign.setups.values():
        samples += [FAMILIES[setup.scenario].defaults] if setup.scenario in FAMILIES else []
        for name, given in setup.parameters.items():
            if not rows_file(name, given):
                entry = distribution_of(given)
                samples += [{name: value} for value in (entry.values or [entry.low] if entry else [given])]
    return numeric(samples)


def numeric(rows: list[dict[str, Any]]) -> dict[str, bool]:
    """For each name in some rows, whether all its values are numbers."""
    found: dict[str, bool] = {}
    for name, value in (item for row in rows for item in row.items()):
        found[name] = found.get(name, True) and (
            value is None or is_number(value) or isinstance(value, float)
        )
    return found


def with_parameters(tests: pa.Table, names: Mapping[str, bool] | None, campaign: Campaign) -> pa.Table:
    """Rows of `tests` with a column for each of the names, or for all that they have.

    A name that is a column already becomes `param_NAME`. Where a grid varies it too, a test's own value wins.
    """
    rows, by_setup, setups = parameters_in(tests), campaign.setup_columns(), tests["setup"].to_pylist()
    for name, is_numeric in (numeric(rows) if names is None else names).items():
        values = [
            row.get(name, by_setup.get(name, {}).get(setup)) for row, setup in zip(rows, setups, strict=True)
        ]
        if is_numeric:
            column = pa.array([value if is_number(value) else None for value in values], pa.float64())
        else:
            column = pa.array([None if value is None else str(value) for value in values], pa.string())
        tests = tests.append_column(f"param_{name}" if name in TESTS.names else name, column)
    return tests
