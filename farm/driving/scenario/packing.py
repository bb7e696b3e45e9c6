"""A test as bytes: a bare road's points, or a scenario's JSON."""

import json
from typing import Any

from pydantic import ValidationError

from farm.core.errors import InputError
from farm.core.wording import printable
from farm.driving.scenario.distributions import is_number
from farm.driving.scenario.roads.points import Points, is_scenario, unpack_points
from farm.driving.scenario.script import Scenario, padded

Test = Points | Scenario

_REFUSED = b'{"invalid":'


def pack_refusal(reason: str, parameters: Any) -> bytes:
    """Stands for a scenario that can't be made, so that it is stored and charged as invalid."""
    given = list(parameters.items())[:100] if isinstance(parameters, dict) else []
    kept = {printable(str(name)[:100]): float(value) for name, value in given if is_number(value)}
    return padded(
        json.dumps({"invalid": printable(reason[:1000]), "parameters": kept}, separators=(",", ":")).encode()
    )


def unpack_test(packed: bytes) -> Test:
    """The inverse of a test's `tobytes`. Raises `InputError` with the reason if they hold none."""
    if not is_scenario(packed):
        return unpack_points(packed)
    if packed.startswith(_REFUSED):
        raise InputError(json.loads(packed)["invalid"])
    try:
        return Scenario.model_validate_json(packed)
    except ValidationError as error:
        raise impossible(error) from None


def impossible(error: ValidationError) -> InputError:
    """Why some values make no scenario."""
    problem = error.errors()[0]
    return InputError(f"Impossible value: {'.'.join(map(str, problem['loc']))}: {problem['msg']}")


def as_fields(test: Test) -> dict[str, Any]:
    """A test as a line of JSON has it."""
    if isinstance(test, Scenario):
        return {"road_points": test.road, "scenario": json.loads(test.tobytes())}
    return {"road_points": test.tolist()}
