"""The values that a generator attaches to its tests. Like `run`, this keeps to Python 3.6."""

import json
from typing import Any, Dict, Set

from farm.core.errors import InputError

FOLDER = "_recorded"
"""Among the run's own files. Each attempt writes one, named after the number of tests that it began with."""

MAX_NAMES, MAX_NAME, MAX_TEXT = 20, 60, 200


class Recorded:
    """One run's values, by the test's index and by name. `changes` counts the additions."""

    def __init__(self) -> None:
        self.rows: Dict[int, Dict[str, Any]] = {}
        self.changes = 0
        self._names: Set[str] = set()

    def add(self, index: int, values: Dict[str, Any]) -> None:
        """Raise `InputError`, and keep none of them, if one is past the limits."""
        for name, value in values.items():
            is_number = isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63)
            if not (is_number or value is None or (isinstance(value, str) and len(value) <= MAX_TEXT)):
                raise InputError(
                    f"run.record takes numbers and texts of up to {MAX_TEXT} letters; {name:.60} is "
                    f"{value!r:.60}."
                )
        if len(self._names.union(values)) > MAX_NAMES or any(len(name) > MAX_NAME for name in values):
            raise InputError(
                f"run.record takes {MAX_NAMES} names in a run, of up to {MAX_NAME} letters each."
            )
        self._names.update(values)
        self.rows[index] = {**self.rows.get(index, {}), **values}
        self.changes += 1

    def tobytes(self) -> bytes:
        """As JSON. Another thread may be adding."""
        return json.dumps(self.rows.copy()).encode()
