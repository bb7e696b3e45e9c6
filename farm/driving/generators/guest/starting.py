"""Loads a generator and starts it: a function with its run, or an old-style class with an executor."""

import inspect
from typing import Any, Callable, Dict, Optional, Set, Tuple

from farm.core.user_code.imports import Layout
from farm.core.user_code.seeding import seed_globals
from farm.driving.generators.run import Run, start_up_is_over

from .old_pipeline import road_tests
from .old_pipeline.clock import Clock
from .old_pipeline.executor import Executor
from .old_pipeline.modules import old_modules


def start_tool(
    load: Callable[[], Any], params: Dict[str, Any], run: Run, old: Optional[Layout], ask: Callable[..., Any]
) -> None:
    """Run what `load` imports. An `old` class has its layout there, and its geometry from `ask`."""
    if old:
        _start_old_style(load, params, run, old, ask)
        return
    generator = load()
    # Again, because only a worker's first run imports libraries, and that may draw numbers.
    seed_globals(run.seed)
    start_up_is_over(run)
    generator(run, **params)


def _start_old_style(
    load: Callable[[], Any], params: Dict[str, Any], run: Run, layout: Layout, ask: Callable[..., Any]
) -> None:
    road_tests.serve(ask, run.setup.lane_width_m)
    with old_modules(layout.paths):
        generator = load()
        start_up_is_over(run)
        named, takes_any = _parameters(generator)
        clock = Clock(run, str(layout.home))
        executor = Executor(run, ask, clock, is_2021="time_budget" in named)
        offered = {"executor": executor, "map_size": run.setup.map_size, "time_budget": clock.total_s}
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
