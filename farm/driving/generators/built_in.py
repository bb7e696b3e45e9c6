"""Refuses a built-in generator whose runs could only crash, or submit nothing valid."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NoReturn

from farm.core.errors import BudgetExhausted, InputError
from farm.core.user_code.installed import installed_generator
from farm.driving.campaign.tool import Tool
from farm.driving.scenario.setup import Setup

# Those that make only one kind of test.
_OF_ROADS = ("apex", "deeper", "frenetic", "gabexploit", "gabexplore", "swat")
_OF_PARAMETERS = ("boundary", "estimate", "sobol")


def check_built_in(tool: Tool, setups: Mapping[str, Setup]) -> None:
    """Raise `InputError` for a setup of the wrong kind, or a parameter's bad value. Other tools pass."""
    for name, setup in setups.items():
        if tool.generator in _OF_PARAMETERS and not setup.scenario:
            raise InputError(
                f"{tool.generator} varies a family's parameters; give the setup '{name}' one, "
                "such as scenario: cut-in."
            )
        if tool.generator in _OF_ROADS and setup.scenario:
            raise InputError(
                f"{tool.generator} makes roads, and the setup '{name}' takes a family's parameters. "
                "Use random, sobol or boundary there."
            )
    if tool.params and tool.generator in _OF_ROADS + _OF_PARAMETERS:
        with suppress(BudgetExhausted):
            installed_generator(tool.generator).load()(_SpentRun(), **tool.params)


class _SpentRun:
    """Ends a built-in generator as it begins to search, by when it has checked its parameters."""

    setup = Setup()

    def execute_many(self, roads: object) -> NoReturn:
        raise BudgetExhausted

    def __getattr__(self, name: str) -> NoReturn:
        raise BudgetExhausted
