"""The result of one check."""

from typing import Literal, NamedTuple


class Diagnosis(NamedTuple):
    """A `fail` would stop or spoil a campaign, and a `warn` might. Both come with advice."""

    check: str
    status: Literal["ok", "warn", "fail"]
    detail: str
    advice: str = ""


def failure(check: str, error: Exception, advice: str = "") -> Diagnosis:
    """The farm's input errors say what is wrong in their first sentence, and then what to do."""
    detail, stop, rest = str(error).partition(". ")
    if advice or not stop:
        return Diagnosis(check, "fail", str(error), advice)
    return Diagnosis(check, "fail", f"{detail}.", rest)
