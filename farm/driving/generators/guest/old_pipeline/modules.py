"""Offers `code_pipeline` and `self_driving` for the length of one run."""

import importlib.util
import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any, Dict, Iterator, List, Optional

from . import road_tests

_PACKAGES = ("code_pipeline", "self_driving")
_MODULES = {
    "code_pipeline.tests_generation": ["RoadTestFactory"],
    "code_pipeline.validation": ["TestValidator", "min_radius"],
    "code_pipeline.visualization": ["RoadTestVisualizer"],
    "self_driving.road_polygon": ["RoadPolygon"],
    "self_driving.bbox": ["RoadBoundingBox"],
}


class _StandIn(ModuleType):
    """Takes the names that it lacks from the tool's own copy of the module, if there is one."""

    _copy: Optional[ModuleType] = None

    def __getattr__(self, name: str) -> Any:
        if self._copy is None and not name.startswith("__"):
            package = sys.modules.get(self.__name__.partition(".")[0])
            spec = PathFinder.find_spec(self.__name__, getattr(package, "__path__", []))
            if spec is not None and spec.loader is not None:
                self._copy = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(self._copy)
        if self._copy is None or name.startswith("__"):
            raise AttributeError(f"The farm's stand-in for {self.__name__} has no '{name}'.")
        return getattr(self._copy, name)


@contextmanager
def old_modules(folders: List[Path]) -> Iterator[None]:
    """Make our stand-ins importable. A copy of the old pipeline in these folders supplies what they lack."""
    displaced = _take_out()
    for name in _PACKAGES:
        spec = ModuleSpec(name, None)
        spec.submodule_search_locations = [str(folder / name) for folder in folders]
        sys.modules[name] = importlib.util.module_from_spec(spec)
    for name, members in _MODULES.items():
        module = sys.modules[name] = _StandIn(name)
        module.__spec__ = ModuleSpec(name, None)
        vars(module).update({member: getattr(road_tests, member) for member in members})
        package, _, attribute = name.partition(".")
        setattr(sys.modules[package], attribute, module)
    try:
        yield
    finally:
        _take_out()
        sys.modules.update(displaced)


def _take_out() -> Dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in _PACKAGES}
