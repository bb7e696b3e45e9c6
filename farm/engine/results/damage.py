"""Files of a results folder that are missing or can't be read, and what each costs."""

from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from farm.core.errors import InputError
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.store import Store

MISSING = "it is missing"


class DamagedFile(InputError):
    """A file is there, and is not what the farm wrote."""

    def __init__(self, store: Store, file: str, cause: str) -> None:
        super().__init__(f"{store}/{file}: the file is damaged: {cause}")
        self.file, self.cause = file, cause

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return InputError, (str(self),)


class Damage(NamedTuple):
    """A lost file. Its run has to be carried on from `step`; with None, the run's results stand."""

    file: str
    cause: str
    key: RunKey | None = None
    step: int | None = None


def describe(store: Store, damage: Iterable[Damage]) -> list[str]:
    """A warning for each lost file."""
    lines = []
    for file, cause, key, step in damage:
        cost = f"Run {key} is not scored, and `farm resume` completes it" if step else None
        state = "is missing" if cause == MISSING else f"is damaged ({cause.rstrip('.')})"
        lines.append(
            f"{store}/{file} {state}. {cost or 'The scores stand, and `farm resume` sets it aside'}."
        )
    return lines


def set_aside(store: Store, file: str) -> None:
    """Move a file, if it is there, to `damaged/`, where it replaces nothing."""
    if store.exists(file):
        names = (f"{layout.DAMAGED}/{file}{f'.{number}' if number else ''}" for number in count())
        store.move(file, next(name for name in names if not store.exists(name)))
