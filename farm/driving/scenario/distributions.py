"""What a setup's `parameters` say of each parameter: a fixed value, a range, a choice or a distribution."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from farm.core.errors import InputError
from farm.engine.campaign.section import normal_key

ROWS = "rows"
MAX_CHOICES = 1000
# Where a distribution isn't cut, an even search goes this many standard deviations out.
_EVEN_REACH = 4.0
_FORMS = (
    "a value, [LOW, HIGH], {choice: [...]}, {normal: [MEAN, SD]}, {lognormal: [MU, SIGMA]} or {rows: FILE}"
)


class Distribution(NamedTuple):
    """A parameter that varies. `low` and `high` span what a search covers; a choice has its `values` instead.

    For the two normal kinds `values` are the mean, the deviation and where they are cut; for `rows`, a
    column.
    """

    kind: Literal["uniform", "normal", "lognormal", "choice", "rows"]
    low: float = math.nan
    high: float = math.nan
    values: tuple[Any, ...] = ()

    def at(self, shares: NDArray[np.float64], evenly: bool = False) -> list[Any]:
        """The values below which these shares of the probability lie, or with `evenly` of the range."""
        if self.kind in ("choice", "rows"):
            places = (shares * len(self.values)).astype(int).clip(0, len(self.values) - 1)
            return [self.values[place] for place in places]
        if evenly or self.kind == "uniform":
            return (self.low + shares * (self.high - self.low)).clip(self.low, self.high).tolist()
        from scipy.stats import truncnorm

        mean, deviation, low, high = self.values
        cuts = [(_scaled(self.kind, cut) - mean) / deviation for cut in (low, high)]
        values = truncnorm.ppf(shares.clip(1e-15, 1 - 1e-15), *cuts, mean, deviation)
        return (np.exp(values) if self.kind == "lognormal" else values).clip(low, high).tolist()

    def allows(self, value: Any) -> bool:
        """Whether a test may have this value."""
        if math.isnan(self.low) or self.kind == "choice":
            return value in self.values
        low, high = self.values[2:] if self.kind in ("normal", "lognormal") else (self.low, self.high)
        return is_number(value) and low <= value <= high

    @classmethod
    def among(cls, kind: Literal["choice", "rows"], values: list[Any]) -> "Distribution":
        """One of some values, each as likely as the others."""
        numbers = values if all(map(is_number, values)) else [math.nan]
        return cls(kind, min(numbers), max(numbers), tuple(values))


def is_number(value: Any) -> bool:
    """True for a finite number, and not for a truth value."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def plain(value: Any) -> Any:
    """Python's own value for one of NumPy's."""
    return value.item() if isinstance(value, np.generic) else value


def rows_file(name: str, given: Any) -> str | None:
    """The file that an entry of `parameters` draws rows from, if it does."""
    if isinstance(given, dict) and len(given) == 1:
        ((name, given),) = given.items()
    return given if normal_key(name) == ROWS and isinstance(given, str) else None


def distribution_of(given: Any) -> Distribution | None:
    """Read one parameter's entry; None if it is a fixed value. Raises `InputError`."""
    if isinstance(given, list):
        low, high = _pair(
            given, f"A range is [LOW, HIGH]; for one of several write {{choice: {given!s:.60}}}."
        )
        return Distribution("uniform", low, high)
    if not isinstance(given, dict):
        return None
    entry = {normal_key(key): value for key, value in given.items()}
    if entry.keys() == {"choice"}:
        values = entry["choice"]
        is_list = isinstance(values, list) and 0 < len(values) <= MAX_CHOICES
        if not is_list or any(isinstance(value, list | dict) for value in values):
            raise InputError(f"A choice is a list of 1 to {MAX_CHOICES} values.")
        return Distribution.among("choice", values)
    kind: Any = next(iter(entry.keys() - {"within"}), None)
    if kind not in ("normal", "lognormal") or entry.keys() - {kind, "within"}:
        raise InputError(f"Write {_FORMS}.")
    mean, deviation = _pair(entry[kind], f"{kind} takes two numbers.", ordered=False)
    low, high = (
        _pair(entry["within"], "within is [LOW, HIGH].") if "within" in entry else (-math.inf, math.inf)
    )
    if deviation <= 0 or low == high or (kind == "lognormal" and (high <= 0 or abs(mean) + deviation > 50)):
        raise InputError(f"{kind} needs a deviation above 0, and values within its range.")
    reach = [mean + side * _EVEN_REACH * deviation for side in (-1, 1)]
    least, most = (low, high) if "within" in entry else map(math.exp, reach) if kind == "lognormal" else reach
    return Distribution(kind, least, most, (mean, deviation, low, high))


def _pair(given: Any, complaint: str, ordered: bool = True) -> tuple[float, float]:
    if not (isinstance(given, list) and len(given) == 2 and all(map(is_number, given))):
        raise InputError(complaint)
    if ordered and given[0] > given[1]:
        raise InputError(f"{given} runs backwards; give the lower end first.")
    return float(given[0]), float(given[1])


def _scaled(kind: str, value: float) -> float:
    return value if kind == "normal" else math.log(value) if value > 0 else -math.inf
