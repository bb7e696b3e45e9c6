"""The result of one check."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    """A line of `farm doctor`. A `fail` would spoil a campaign and a `warn` might; both bring advice."""

    check: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    advice: str = ""


def failure(check: str, error: Exception, advice: str = "") -> Diagnosis:
    """A failed check from an error, whose first sentence is the detail and the rest the advice."""
    detail, stop, rest = str(error).partition(". ")
    if advice or not stop:
        return Diagnosis(check, "fail", str(error), advice)
    return Diagnosis(check, "fail", f"{detail}.", rest)
