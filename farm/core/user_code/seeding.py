"""Seeds the global random generators, also those of libraries that are imported later."""

import importlib
import random
import sys
from contextlib import contextmanager
from typing import Iterator

from farm.core.user_code.after_import import AfterImport

# Module: its seeding function.
_SEEDERS = {"numpy.random": "seed", "torch": "manual_seed"}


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
    hook = AfterImport(_SEEDERS, lambda name: _seed_library(name, seed))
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
