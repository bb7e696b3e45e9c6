"""What a generator submits, as the bytes that travel: a road, a scenario, or a family's parameters."""

from collections.abc import Mapping
from typing import Any

from farm.core.errors import InputError
from farm.driving.scenario.packing import pack_refusal
from farm.driving.scenario.roads.points import pack_points
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.driving.scenario.space import Space
from farm.engine.campaign.checking import checked

MAX_BYTES = 2**20


def pack_test(given: Any, setup: Setup, space: Space | None) -> bytes | None:
    """None if it is no test at all. Under a setup with a family, only that family's scenarios are valid."""
    if isinstance(given, Mapping) and given.keys() == {"invalid", "parameters"}:  # from a tool's own process
        return pack_refusal(str(given["invalid"]), given["parameters"])
    if isinstance(given, Mapping) and (
        given.keys() >= {"road", "parameters"} if space is not None else "road" in given
    ):
        try:
            given = checked(Scenario, given, "Not a scenario")
        except InputError as error:
            return pack_refusal(str(error), {})
    if space is not None:
        # A stored scenario is made anew, or it could claim any parameters.
        given = given.parameters if isinstance(given, Scenario) and given.parameters else given
        if isinstance(given, Mapping):
            return space.pack(given)
        return pack_refusal("Outside the setup's parameters: it takes a mapping of those in run.space", {})
    if isinstance(given, Scenario):
        packed = given.replacing(lane_width_m=given.lane_width_m or setup.lane_width_m).tobytes()
        return (
            packed if len(packed) <= MAX_BYTES else pack_refusal("The scenario takes over 1 MB as JSON", {})
        )
    return pack_points(given)
