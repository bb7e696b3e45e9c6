"""The farm's exceptions."""

from difflib import get_close_matches
from typing import Any, Iterable, Sequence


class FarmError(Exception):
    """The farm could not do its job. The message says why and what to do; the command exits with 1."""


class InputError(FarmError, ValueError):
    """Bad input. The message names file, place and cause; the command exits with 2."""


class SimulatorFault(FarmError):
    """The simulator hung, crashed or could not start. A test that it hit is retried, uncharged."""


class BudgetExhausted(BaseException):
    """The run's budget is spent. It passes through `except Exception`.

    `results` has those of the batch's first tests, which still fitted and are stored.
    """

    results: Sequence[Any] = ()


def suggest(word: str, choices: Iterable[str]) -> str:
    """Name the choice nearest to a misspelt word, or else all of them."""
    known = sorted(choices)
    nearest = get_close_matches(word.lower(), known, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(known)}."
