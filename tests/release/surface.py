"""What an installed farm offers to programs, as a set of plain statements such as `farm run takes --out`.

A later version is compatible if it makes all of the release's statements, and needs no more than it did.
This runs under the release too, so it uses nothing but the public surface.
"""

import inspect
from importlib.metadata import distribution

import typer

import farm

# Users are handed these, and never make them.
_NOT_CONSTRUCTED = {"Run", "Result"}
# Public by their spelling only: they serve the campaign file's reader.
_INTERNAL = {"shorthand", "replacing", "model_config", "model_post_init"}


def broken(released, current):
    """The statements that no longer hold, and what released functions and commands newly need."""
    subjects = {statement.removesuffix(" exists") for statement in released}
    needs = {new for new in current - released if " needs " in new and new.split(" needs ")[0] in subjects}
    return sorted({old for old in released - current if " needs " not in old} | needs)


def python_api():
    for name in farm.__all__:
        value = getattr(farm, name)
        if inspect.isclass(value):
            yield from _class(f"farm.{name}", value)
        else:
            yield from function(f"farm.{name}", value)


def _class(name, cls):
    yield f"{name} exists"
    for base in cls.__mro__[1:]:
        if base.__module__ == "builtins" or base.__name__ in farm.__all__:
            yield f"{name} is a {base.__name__}"
    if cls.__name__ not in _NOT_CONSTRUCTED and not issubclass(cls, BaseException):
        # A model's signature has no stable order or defaults; `campaign_keys` has its keys.
        yield from () if hasattr(cls, "model_fields") else function(name, cls)
    own = [base for base in cls.__mro__ if base.__module__.startswith("farm.")]
    for member in {member for base in own for member in (*vars(base), *inspect.get_annotations(base))}:
        if not member.startswith("_") and member not in _INTERNAL:
            yield f"{name}.{member} exists"
            if inspect.isfunction(value := getattr(cls, member, None)) or inspect.ismethod(value):
                yield from function(f"{name}.{member}", value)


def function(name, value):
    yield f"{name} exists"
    for position, parameter in enumerate(inspect.signature(value).parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{name} takes any {parameter.kind.description} arguments"
            continue
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            yield f"{name} takes {parameter.name}"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name} takes {parameter.name} at position {position}"
        if parameter.default is parameter.empty:
            yield f"{name} needs {parameter.name}"
        else:
            yield f"{name} has the default {parameter.name}={parameter.default!r}"


def entry_points():
    for point in distribution("sdc-farm").entry_points:
        yield f"{point.group} has {point.name}"
        if point.group == "sdc_farm.generators":
            yield from function(f"generator {point.name}", point.load())


def commands():
    (script,) = distribution("sdc-farm").entry_points.select(group="console_scripts", name="farm")
    yield from _command("farm", typer.main.get_command(inspect.getmodule(script.load()).app))


def _command(name, command):
    yield f"{name} exists"
    arguments = [parameter for parameter in command.params if parameter.param_type_name == "argument"]
    for parameter in command.params:
        is_argument = parameter in arguments
        spellings = [f"argument {arguments.index(parameter)}"] if is_argument else parameter.opts
        for spelling in [*spellings, *parameter.secondary_opts]:
            yield f"{name} takes {spelling}{'' if is_argument or parameter.is_flag else ' VALUE'}"
            if parameter.multiple or parameter.nargs == -1:
                yield f"{name} takes {spelling} repeatedly"
            for choice in getattr(parameter.type_descriptor.annotation, "__members__", ()):
                yield f"{name} takes {spelling} {choice}"
        if parameter.required:
            yield f"{name} needs {spellings[0]}"
        if parameter.envvar:
            yield f"{name} reads {parameter.envvar}"
    for child in command.list_commands(None) if hasattr(command, "list_commands") else ():
        yield from _command(f"{name} {child}", command.get_command(None, child))


def answer_keys(request, answer):
    """The keys of a JSON answer, and of the objects in its lists."""
    yield f"{request} exists"
    for key, value in answer.items():
        yield f"{request} answers {key}"
        for row in value if isinstance(value, list) else ():
            yield from (f"{request} answers {key}[].{inner}" for inner in row if isinstance(row, dict))


def metrics(text):
    from prometheus_client.parser import text_string_to_metric_families

    for family in text_string_to_metric_families(text):
        yield f"metric {family.name} is a {family.type}"
        yield from (f"metric {one.name} has the label {key}" for one in family.samples for key in one.labels)
