"""Acts on a library as it is imported, where importing it for that alone would cost seconds."""

import importlib.util
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable, Container, Optional


class AfterImport:
    """An entry of `sys.meta_path` that calls `then` with each of some modules' names once it has loaded."""

    def __init__(self, names: Container[str], then: Callable[[str], None]) -> None:
        self._names, self._then = names, then
        self._searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        if name not in self._names or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        loader: Any = spec and spec.loader
        if loader is not None:
            execute = loader.exec_module

            def execute_and_act(module: ModuleType) -> None:
                execute(module)
                self._then(module.__name__)

            loader.exec_module = execute_and_act
        return spec
