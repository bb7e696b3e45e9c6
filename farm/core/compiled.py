"""Numba's `njit` for the oracle, which also runs in a simulator's own Python: there it may be uncompiled."""

from collections.abc import Callable
from typing import Any

try:
    from numba import njit as njit
except ImportError:

    def njit(**options: Any) -> Callable[[Any], Any]:  # type: ignore[no-redef]
        return lambda function: function
