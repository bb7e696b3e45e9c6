"""The scheduler's check of a submitted test."""

from farm.core.errors import InputError
from farm.driving.scenario.packing import unpack_test
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.setup import Setup


def rejection(packed: bytes | None, setup: Setup) -> str:
    """Why a packed road or scenario is invalid under a setup, or "" if it is valid."""
    try:
        return broken_rule(None if packed is None else unpack_test(packed), setup)
    except InputError as refusal:
        return str(refusal)
