"""`import farm` for a `search(run)` function that runs in a Python of its own."""

import importlib.util
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, Callable, Dict, Iterable, List, Optional

from .host import Host, Shared, plain_points

BUILDERS = ("road_from_curvatures", "bezier_road", "catmull_rom_road", "fit_into_map")


class FarmError(Exception):
    """The farm could not do its job."""


class InputError(FarmError, ValueError):
    """Bad input."""


class BudgetExhausted(BaseException):
    """The run's budget is spent. It passes through `except Exception`."""


class Trace(SimpleNamespace):
    """The columns of `farm.Trace`."""

    def __len__(self) -> int:
        return len(self.t)


class Validity(SimpleNamespace):
    """`valid`, `reason` and `road`; true only for a valid road."""

    def __bool__(self) -> bool:
        return bool(self.valid)


class Result:
    """As `farm.Result`."""

    def __init__(self, host: Host, values: Dict[str, Any]) -> None:
        self._host = host
        self._packed_trace = values.pop("trace")
        self._trace: Optional[Trace] = None
        vars(self).update(values)

    @property
    def trace(self) -> Optional[Trace]:
        if self._trace is None and self._packed_trace is not None:
            self._trace = Trace(**_arrays(self._host.ask("unpack_trace", packed=self._packed_trace)))
        return self._trace


class Run(Shared):
    """As `farm.Run`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._rng: Any = None
        self._history: Optional[List[Result]] = None
        self.setup = SimpleNamespace(**dict(host.setup, budget=SimpleNamespace(**host.setup["budget"])))
        self.seed = host.seed

    @property
    def rng(self) -> Any:
        if self._rng is None:
            import numpy  # Only the tools that ask for it need NumPy.

            self._rng = numpy.random.default_rng(self.seed)
        return self._rng

    @property
    def dir(self) -> Path:
        return Path(self._host.ask("dir"))

    @property
    def history(self) -> List[Result]:
        if self._history is None:
            self._history = [Result(self._host, _arrays(values)) for values in self._host.ask("history")]
        return self._history

    @property
    def remaining(self) -> float:
        return self._host.remaining

    def validate(self, points: Any) -> Validity:
        verdict = self._host.ask("validate", points=plain_points(points), with_road=True)
        road = verdict.pop("road")
        return Validity(road=road and SimpleNamespace(**_arrays(road)), **verdict)

    def execute(self, points: Any) -> Result:
        return self.execute_many([points])[0]

    def execute_many(self, roads: Iterable[Any]) -> List[Result]:
        answer = self._host.submit("execute_many", roads=[plain_points(points) for points in roads])
        if answer is None:
            raise BudgetExhausted("The budget is spent.")
        return [Result(self._host, values) for values in answer["results"]]


def farm_module(host: Host) -> ModuleType:
    """The part of the public API that a generator uses."""
    module = ModuleType("farm")
    for kind in (BudgetExhausted, FarmError, InputError, Result, Run, Trace):
        setattr(module, kind.__name__, kind)
    vars(module).update({name: _builder(host, name) for name in BUILDERS})
    vars(module).update(Setup=SimpleNamespace, Road=SimpleNamespace)
    return module


def _builder(host: Host, name: str) -> Callable[..., Any]:
    def build(*arguments: Any, **keywords: Any) -> Any:
        return _array(host.ask("build", name=name, arguments=arguments, keywords=keywords))

    return build


def _array(value: Any) -> Any:
    """Lists become arrays where there is NumPy."""
    if not isinstance(value, list) or importlib.util.find_spec("numpy") is None:
        return value
    return importlib.import_module("numpy").array(value, dtype=float)


def _arrays(values: Dict[str, Any]) -> Dict[str, Any]:
    return {name: _array(value) for name, value in values.items()}
