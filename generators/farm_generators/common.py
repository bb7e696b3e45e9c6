"""What the built-in generators share."""

import numpy as np
from numpy.typing import NDArray

import farm

Points = NDArray[np.float64]

# Roads that need no feedback go out this many at a time, to keep several simulators busy.
BATCH = 16
# Road points are rounded, as by the public builders, so that they are the same on every processor.
DECIMALS = 6


def require_count(name: str, value: object, at_least: int) -> None:
    """Refuse a parameter that is not a large enough whole number."""
    if isinstance(value, bool) or not isinstance(value, int) or value < at_least:
        raise farm.InputError(f"The parameter {name} is {value!r}; use a whole number from {at_least}.")


def require_share(name: str, value: object) -> None:
    """Refuse a parameter that is not a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise farm.InputError(f"The parameter {name} is {value!r}; use a number from 0 to 1.")


def require_space(run: farm.Run, generator: str) -> "farm.Space":
    """The run's space, for a generator that makes no roads."""
    if run.space is None:
        raise farm.InputError(
            f"{generator} varies a family's parameters; give the setup one, such as scenario: cut-in."
        )
    return run.space
