"""Lets objects from several users' folders take turns in one process, each among its own modules."""

from __future__ import annotations  # An agent's own Python imports this too.

import sys
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from farm.core.user_code.imports import RESERVED, Layout
from farm.core.user_code.loading import load_from, locate


@dataclass
class _Resident:
    layout: Layout
    modules: dict[str, ModuleType] = field(default_factory=dict)


class SeparateLoader:
    """Loads each `FILE.py:OBJECT` once. Ask for one again before each use.

    That brings its modules back, so that a late `import model`, or unpickling, finds its own and not those of
    the folder that was loaded last.
    """

    def __init__(self) -> None:
        self._residents: dict[str, _Resident] = {}
        self._objects: dict[str, Any] = {}
        self._current: _Resident | None = None
        self._before: set[str] = set()

    def __contains__(self, reference: str) -> bool:
        return reference in self._objects

    def __call__(self, reference: str) -> Any:
        if reference not in self._objects:
            layout, name = locate(reference)
            self._switch_to(self._residents.setdefault(reference, _Resident(layout)))
            self._objects[reference] = load_from(layout, name)
        self._switch_to(self._residents[reference])
        return self._objects[reference]

    def _switch_to(self, resident: _Resident) -> None:
        if resident is self._current:
            return
        if leaving := self._current:
            for name in sys.modules.keys() - self._before:
                if leaving.layout.owns(sys.modules[name]) and name.partition(".")[0] not in RESERVED:
                    leaving.modules[name] = sys.modules.pop(name)
        resident.layout.install()
        self._current, self._before = resident, set(sys.modules) - resident.modules.keys()
        sys.modules.update(resident.modules)
