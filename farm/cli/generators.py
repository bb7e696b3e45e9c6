"""`farm generators`: what a campaign can name."""

import json
from typing import Annotated, Any

import typer


def generators(
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON per generator.")] = False,
) -> None:
    """List the installed generators and their parameters."""
    from farm.core.user_code.installed import installed_generators
    from farm.driving.generators.description import describe

    for point in installed_generators().values():
        entry = describe(point)
        print(json.dumps(entry) if as_json else _as_text(entry))


def _as_text(entry: dict[str, Any]) -> str:
    summary = f"Can't be loaded: {entry['error']}" if entry["error"] else entry["description"]
    lines = [f"{entry['name']:<11} {summary}"]
    for parameter in entry["parameters"]:
        default = "required" if parameter["required"] else json.dumps(parameter["default"])
        lines.append(f"{'':<14}{parameter['name']}: {default}")
    return "\n".join(lines)
