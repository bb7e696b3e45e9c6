"""`farm generators`: what a campaign can name."""

import inspect
import json
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

# What the farm passes itself: the run to a function, these to a class for the old pipeline.
_OLD_ARGUMENTS = ("executor", "map_size", "time_budget")


def generators(
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON per generator.")] = False,
) -> None:
    """List the installed generators and their parameters."""
    from farm.driving.user_code.installed import installed_generators

    for point in installed_generators().values():
        entry = _describe(point)
        print(json.dumps(entry) if as_json else _as_text(entry))


def _describe(point: "EntryPoint") -> dict[str, Any]:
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
    supplied = _OLD_ARGUMENTS if inspect.isclass(generator) else [first.name for first in parameters[:1]]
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


def _as_text(entry: dict[str, Any]) -> str:
    summary = f"Can't be loaded: {entry['error']}" if entry["error"] else entry["description"]
    lines = [f"{entry['name']:<11} {summary}"]
    for parameter in entry["parameters"]:
        default = "required" if parameter["required"] else json.dumps(parameter["default"])
        lines.append(f"{'':<14}{parameter['name']}: {default}")
    return "\n".join(lines)
