"""Writes the manual's tables of keys, flags and metrics from the code: `python docs/tables.py`.

A line such as `<!-- keys MODULE:CLASS -->` says what follows it, up to the line `<!-- end -->`.
"""

import ast
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import pairwise
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import typer
import yaml
from pydantic import BaseModel, ByteSize
from pydantic_core import to_jsonable_python

from farm.cli.main import COMMANDS, app
from farm.operations.monitoring.monitor import Monitor

_MARKED = re.compile(
    r"^(<!-- (keys|commands|metrics) ?(.*?) -->\n).*?^(?=<!-- end -->)", re.MULTILINE | re.DOTALL
)


def filled(page: str) -> str:
    """A page with its tables as the code has them now."""
    makers: dict[str, Callable[..., Iterator[str]]] = {
        "keys": _keys,
        "commands": _commands,
        "metrics": _metrics,
    }
    return _MARKED.sub(
        lambda mark: mark[1] + "\n" + "\n".join(makers[mark[2]](*mark[3].split())) + "\n", page
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    for row in (header, ["---"] * len(header), *rows):
        yield "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"
    yield ""


def _keys(*names: str) -> Iterator[str]:
    """The fields that have a docstring. A name after `-` is a base class whose fields stand elsewhere."""
    model: type[BaseModel] = resolve_name(names[0])
    elsewhere = [resolve_name(name[1:]) for name in names[1:]]
    meanings = {}
    for base in reversed(model.__mro__):
        if base.__module__.startswith("farm.") and not any(issubclass(other, base) for other in elsewhere):
            for field, text in pairwise(ast.parse(inspect.getsource(base)).body[0].body):  # type: ignore[attr-defined]
                if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                    meanings[ast.unparse(field.target)] = ast.literal_eval(text.value)
    rows = ([f"`{name}`", _default(model.model_fields[name]), text] for name, text in meanings.items())
    return _table(["key", "default", "meaning"], rows)


def _default(field: Any) -> str:
    value = None if field.is_required() else field.get_default(call_default_factory=True)
    if value is None or isinstance(value, BaseModel | dict | list) or value == ():
        return ""
    if isinstance(value, ByteSize):
        return f"`{value.human_readable()}`"
    value = round(value, 4) if isinstance(value, float) else value
    plain = int(value) if isinstance(value, float) and value.is_integer() else value
    plain = str(plain) if isinstance(plain, tuple) or not isinstance(plain, int | float) else plain
    return "`" + yaml.safe_dump(to_jsonable_python(plain)).removesuffix("...\n").strip() + "`"


def _commands() -> Iterator[str]:
    top: Any = typer.main.get_command(app)
    for heading in dict.fromkeys(COMMANDS.values()):
        yield f"## {heading}\n"
        rows = (
            row
            for name in COMMANDS
            if COMMANDS[name] == heading
            for row in _flags(name, top.get_command(None, name))
        )
        yield from _table(["command or flag", "default", "meaning"], rows)


def _flags(name: str, command: Any) -> Iterator[list[str]]:
    for inner, own in getattr(command, "commands", {}).items():
        yield from _flags(f"{name} {inner}", own)
    if hasattr(command, "commands"):
        return
    shown = [param for param in command.params if not getattr(param, "hidden", False)]
    given = [
        (one.metavar or (one.name if one.required else f"[{one.name}]")).upper()
        for one in shown
        if one.param_type_name == "argument"
    ]
    yield [f"**`farm {' '.join([name, *given])}`**", "", command.help]
    for flag in (one for one in shown if one.param_type_name == "option"):
        choices = "|".join(getattr(flag.type_descriptor.annotation, "__members__", ())).lower()
        value = "" if flag.is_flag else f" {flag.metavar or choices or flag.name.upper()}"
        default = (
            ""
            if flag.default is None or flag.is_flag
            else f"`{getattr(flag.default, 'value', flag.default)}`"
        )
        yield [
            f"`{', '.join(flag.opts + flag.secondary_opts)}{value}`",
            "required" if flag.required else default,
            flag.help or "",
        ]


def _metrics() -> Iterator[str]:
    short = {"campaign, job_id, tool, setup": "*tool*", "campaign, job_id": "*job*"}
    rows = []
    for family in Monitor("").collect():
        labels = reduce(lambda text, pair: text.replace(*pair), short.items(), ", ".join(family._labelnames))
        name = family.name + "_total" * (family.type == "counter")
        rows.append([f"`{name}`", family.type, labels, family.documentation])
    return _table(["metric", "type", "labels", "meaning"], rows)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        if (text := filled(old := path.read_text("utf-8"))) != old:
            path.write_text(text, "utf-8")
