"""Seeds the global random generators, also those of libraries that are imported later."""

import importlib.util
import random
import sys
from contextlib import contextmanager
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Iterator, Optional

# Module: its seeding function.
_SEEDERS = {"numpy.random": "seed", "torch": "manual_seed"}


class _SeedOnImport:
    """Seeds a library as it is imported: importing torch merely to seed it would cost every run seconds."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Optional[ModuleSpec]:
        if name not in _SEEDERS or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        loader: Any = spec and spec.loader
        if loader is not None:
            execute = loader.exec_module

            def execute_and_seed(module: ModuleType) -> None:
                execute(module)
                _seed_library(module.__name__, self._seed)

            loader.exec_module = execute_and_seed
        return spec


def _seed_library(name: str, seed: int) -> None:
    seeder = getattr(sys.modules.get(name), _SEEDERS.get(name, ""), None)
    if seeder is not None:
        seeder(seed)


def seed_globals(seed: int) -> None:
    """Seed `random`, and NumPy and torch if they are loaded."""
    random.seed(seed)
    for name in _SEEDERS:
        _seed_library(name, seed)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed what is loaded now, and what gets loaded inside the block."""
    seed_globals(seed)
    hook = _SeedOnImport(seed)
    sys.meta_path.insert(0, hook)
    try:
        yield
    finally:
        sys.meta_path[:] = [finder for finder in sys.meta_path if finder is not hook]


@contextmanager
def random_state_kept() -> Iterator[None]:
    """Put the global generators of `random` and NumPy back afterwards, for a caller that draws from them."""
    numpy = importlib.import_module("numpy.random")
    own_state, numpy_state = random.getstate(), numpy.get_state()
    try:
        yield
    finally:
        random.setstate(own_state)
        numpy.set_state(numpy_state)
