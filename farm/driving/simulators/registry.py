"""Finds the simulator that a campaign names, among the entry points `sdc_farm.simulators`."""

import inspect
import logging
from functools import cache
from importlib.metadata import EntryPoint
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from farm.core.errors import InputError, suggest
from farm.core.user_code.installed import installed
from farm.core.user_code.reference import split_reference
from farm.driving.simulators.custom import CustomSpec
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.checking import errors_at
from farm.engine.campaign.section import normal_key


@cache
def installed_simulators() -> dict[str, EntryPoint]:
    """The simulators that installed packages offer, the farm's own among them, by name."""
    return installed("sdc_farm.simulators")


def parse_simulator(given: Any) -> SimulatorSpec:
    """Check a campaign's `simulator:` entry against the options model of its kind."""
    if isinstance(given, SimulatorSpec):
        return given
    if not isinstance(given, str | dict):
        raise InputError(
            f"Write {', '.join(installed_simulators())}, FILE.py:CLASS or a mapping with a kind."
        )
    values = {"kind": given} if isinstance(given, str) else dict(given)
    key = next((key for key in values if normal_key(key) == "kind"), "kind")
    kind = str(values.pop(key, "builtin"))
    if split_reference(kind):
        return CustomSpec.model_validate(values | {"kind": kind})
    point = _entry_point(kind)
    return _options_model(point).model_validate(values | {"kind": point.name})


def _entry_point(kind: str) -> EntryPoint:
    points = {_spelling(name): point for name, point in installed_simulators().items()}
    name = _spelling(kind)
    name = "builtin" if name == "mock" else name  # The old pipeline's word for "without BeamNG".
    if name not in points:
        hint = suggest(name, installed_simulators())
        raise InputError(f"Unknown simulator '{kind}'. {hint} Your own is FILE.py:CLASS.")
    return points[name]


def _spelling(name: str) -> str:
    return name.strip().lower().replace("-", "")


def _options_model(point: EntryPoint) -> type[SimulatorSpec]:
    where = f"The simulator '{point.name}' ({point.value})"
    try:
        model = point.load()
    except Exception as error:
        raise InputError(f"{where} can't be imported: {type(error).__name__}: {error}") from error
    if not (isinstance(model, type) and issubclass(model, SimulatorSpec)) or inspect.isabstract(model):
        raise InputError(f"{where} must be a subclass of farm.SimulatorSpec with a method build(slot).")
    return model


AnySimulator = Annotated[
    SimulatorSpec,
    PlainValidator(parse_simulator),
    PlainSerializer(lambda spec: spec.model_dump(mode="json")),
]


def check_simulator(spec: SimulatorSpec, runs_here: bool = True) -> None:
    """Check the files that a simulator's options name, and that it is installed."""
    with errors_at("simulator"):
        spec.check_files()
        if runs_here:
            spec.check_installed()
    for caution in spec.cautions():
        _say_once(caution)


@cache
def _say_once(caution: str) -> None:
    logging.getLogger(__name__).warning(caution)
