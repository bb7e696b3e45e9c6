"""An installed generator's purpose and parameters, as `farm generators` lists them."""

import inspect
import json
from importlib.metadata import EntryPoint
from typing import Any

from farm.driving.generators.inspection import OLD_ARGUMENTS


def describe(point: EntryPoint) -> dict[str, Any]:
    """What a generator says of itself, as JSON. One that can't be loaded has an `error`."""
    entry: dict[str, Any] = {
        "name": point.name,
        "package": point.dist.name if point.dist else None,
        "description": "",
        "parameters": [],
        "error": None,
    }
    try:
        generator = point.load()
        parameters = list(inspect.signature(generator).parameters.values())
    except (Exception, SystemExit) as error:  # One broken package must not hide the others.
        return entry | {"error": f"{type(error).__name__}: {error}"}
    supplied = OLD_ARGUMENTS if inspect.isclass(generator) else [first.name for first in parameters[:1]]
    return entry | {
        "description": " ".join((inspect.getdoc(generator) or "").partition("\n\n")[0].split()),
        "parameters": [
            _describe_parameter(parameter)
            for parameter in parameters
            if parameter.name not in supplied
            and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        ],
    }


def _describe_parameter(parameter: inspect.Parameter) -> dict[str, Any]:
    required = parameter.default is parameter.empty
    default = None if required else parameter.default
    try:
        json.dumps(default, allow_nan=False)
    except (TypeError, ValueError):
        default = repr(default)
    return {"name": parameter.name, "required": required, "default": default}
