"""The scenarios that a setup allows: its family, and how its parameters vary."""

import traceback
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from farm.core.errors import FarmError, InputError, suggest
from farm.driving.scenario.distributions import Distribution, is_number, plain
from farm.driving.scenario.families import Family
from farm.driving.scenario.packing import impossible, pack_refusal
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import CONDITIONS, Setup
from farm.engine.campaign.section import normal_key


class Space(dict[str, Distribution]):
    """The parameters that vary, by name.

    `fixed` has those that don't, and `dimensions` counts the free choices.
    """

    def __init__(self, family: Family, setup: Setup, given: Mapping[str, Any]) -> None:
        """`given` has a `Distribution` or a fixed value for each parameter that the setup names."""
        self._family, self._lane_width_m = family, setup.lane_width_m
        self._names = {normal_key(name): name for name in (*CONDITIONS, *family.defaults)}
        # A family's own default for a condition holds unless the setup has changed that condition.
        unset = {name: getattr(setup, name) for name in CONDITIONS if family.defaults.get(name) is None}
        own = unset | setup.unusual
        self.defaults = {name: own.get(name, value) for name, value in family.defaults.items()}
        named = {self.name_of(name): entry for name, entry in given.items()}
        super().__init__({name: entry for name, entry in named.items() if isinstance(entry, Distribution)})
        self.fixed = {name: entry for name, entry in named.items() if name not in self}
        # Unless the setup names parameters, any scenario of the family will do.
        self._is_open = not setup.parameters
        # All columns of recorded rows are drawn together.
        axes = [name if entry.kind != "rows" else "" for name, entry in self.items()]
        self._axes = [list(dict.fromkeys(axes)).index(axis) for axis in axes]
        self.dimensions = len(set(axes))

    def name_of(self, written: str) -> str:
        """A parameter's name in its own spelling. Raises `InputError` if the family has none such."""
        if (name := self._names.get(normal_key(written))) is None:
            hint = suggest(str(written), self._names.values())
            raise InputError(f"Unknown parameter: {self._family.name} has no '{written!s:.60}'. {hint}")
        return name

    def at(self, shares: ArrayLike, evenly: bool = False) -> list[dict[str, Any]]:
        """The parameters for points of the unit cube, a row of `dimensions` numbers each.

        Uniform points give the setup's distributions, or with `evenly` an even cover of their ranges.
        """
        cube = np.atleast_2d(np.asarray(shares, dtype=float))
        if cube.shape[1] != self.dimensions:
            raise InputError(f"A point of this space has {self.dimensions} numbers, not {cube.shape[1]}.")
        columns = [
            entry.at(cube[:, axis], evenly) for entry, axis in zip(self.values(), self._axes, strict=True)
        ]
        return [dict(zip(self, (column[row] for column in columns), strict=True)) for row in range(len(cube))]

    def draw(self, rng: np.random.Generator, count: int = 1) -> list[dict[str, Any]]:
        """Parameters drawn from the setup's distributions."""
        return self.at(rng.random((count, self.dimensions)))

    def pack(self, given: Mapping[str, Any]) -> bytes:
        """The scenario of these parameters as it travels, or else why there is none."""
        values = {str(name): plain(value) for name, value in given.items()}
        try:
            return self.scenario(values).tobytes()
        except InputError as error:
            return pack_refusal(str(error), values)

    def scenario(self, given: Mapping[str, Any]) -> Scenario:
        """The scenario of some parameters; the others keep their defaults.

        Raises `InputError` if there is none.
        """
        values = self.completed(given)
        try:
            made = self._family.build(**{name: values[name] for name in self.defaults})
        except ValidationError as error:
            raise impossible(error) from None
        except InputError:
            raise
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{place.filename}, line {place.lineno}"
            raise FarmError(f"{where}: {self._family.name} raised {error!r} for {values}.") from error
        if not isinstance(made, Scenario):
            raise FarmError(f"{self._family.name} returned {type(made).__name__}, not a farm.Scenario.")
        conditions = made.conditions | {name: values[name] for name in values.keys() - self.defaults.keys()}
        return made.replacing(
            parameters=values,
            conditions=dict(sorted(conditions.items())),
            lane_width_m=made.lane_width_m or self._lane_width_m,
        )

    def completed(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A value for every parameter. Raises `InputError` for one that the setup doesn't allow."""
        given = {self.name_of(name): value for name, value in given.items()}
        values = self.defaults | self.fixed
        for name, entry in self.items():
            if name not in given and not (name in values and entry.allows(values[name])):
                values[name] = entry.at(np.array([0.5]))[0]
        for name, value in sorted((self.fixed | given).items()):
            wants_number = is_number(self.defaults.get(name))
            if not (is_number(value) or (isinstance(value, str | bool | None) and not wants_number)):
                raise InputError(f"Impossible value: {name} is {value!r:.60}")
            if not (
                self._is_open or (self[name].allows(value) if name in self else value == values.get(name))
            ):
                raise InputError(f"Outside the setup's parameters: {name} is {value!r:.60}")
            values[name] = value
        # 12 and 12.0 are one test.
        return {
            name: self._typed(name, value) if is_number(value) else value for name, value in values.items()
        }

    def _typed(self, name: str, value: float) -> float:
        """A user's family may count with a parameter whose default is a whole number."""
        is_count = (
            not self._family.ranges and isinstance(self.defaults.get(name), int) and value == int(value)
        )
        return int(value) if is_count else float(value)
