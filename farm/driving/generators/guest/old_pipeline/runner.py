"""Constructs an old-style class and starts it."""

import inspect
from typing import Any, Callable, Dict, Set, Tuple

from farm.core.user_code.imports import Layout

from ..host import Host
from . import road_tests
from .clock import Clock
from .executor import Executor
from .modules import old_modules


def run_old_style(load: Callable[[], Any], params: Dict[str, Any], host: Host, layout: Layout) -> None:
    """Run an old-style class. `load` imports it, which works only once the old modules are there."""
    road_tests.serve(host.ask, host.setup["lane_width_m"])
    with old_modules(layout.paths):
        generator = load()
        host.begin()
        named, takes_any = _parameters(generator)
        clock = Clock(host, str(layout.home))
        executor = Executor(host, clock, is_2021="time_budget" in named)
        offered = {"executor": executor, "map_size": host.setup["map_size"], "time_budget": clock.total_s}
        arguments = {name: value for name, value in offered.items() if takes_any or name in named}
        try:
            generator(**dict(arguments, **params)).start()
        finally:
            clock.close()


def _parameters(generator: Any) -> Tuple[Set[str], bool]:
    """The keywords that a constructor names, following `**kwargs` up its bases, and whether any will do."""
    if inspect.isclass(generator):
        constructors = [vars(base)["__init__"] for base in generator.__mro__[:-1] if "__init__" in vars(base)]
    else:
        constructors = [generator]
    named: Set[str] = set()
    for constructor in constructors:
        parameters = inspect.signature(constructor).parameters
        named.update(parameters)
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
            return named, False
    return named, bool(constructors)
