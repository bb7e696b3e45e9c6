"""Checks values against a model, and words the first fault with its file, line and cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from farm.core.errors import InputError
from farm.engine.campaign.document import Lines
from farm.engine.campaign.section import UnknownKey, normal_key

Model = TypeVar("Model", bound=BaseModel)


def checked(model: type[Model], values: Any, where: str, lines: Lines | None = None) -> Model:
    """Validate, turning Pydantic's list of complaints into one message with file, line and cause."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise explained(error, where, lines or {}) from None


def changed(model: Model, changes: dict[str, Any]) -> Model:
    """The model with the changes that aren't None, checked again."""
    given = {name: getattr(model, name) for name in model.model_fields_set}
    return checked(
        type(model),
        given | {key: value for key, value in changes.items() if value is not None},
        "The command line",
    )


@contextmanager
def errors_at(place: str) -> Iterator[None]:
    """Name a place in the campaign, such as `tools.mine`, in any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def explained(error: ValidationError, where: str, lines: Lines) -> InputError:
    """The first of Pydantic's complaints as one message."""
    problem = error.errors()[0]
    keys = [str(key) for key in problem["loc"]]
    cause = problem.get("ctx", {}).get("error")
    if isinstance(cause, UnknownKey):
        keys.append(cause.key)
    if isinstance(cause, Exception):
        message = str(cause)
    elif problem["type"] == "missing":
        message = "This key is required."
    else:
        wanted = problem["msg"].partition(" or instance of")[0].replace("valid dictionary", "mapping")
        message = f"{wanted}; it is {repr(problem['input'])[:60]}."
    path = tuple(map(normal_key, keys))
    known = [length for length in range(len(path) + 1) if path[:length] in lines]
    place = f", line {lines[path[: known[-1]]]}" if known else ""
    return InputError(f"{where}{place}: {'.'.join(keys) + ': ' if keys else ''}{message}")
