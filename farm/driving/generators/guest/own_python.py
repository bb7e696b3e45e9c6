"""A tool in a Python of its own, which lacks the farm's libraries, and so asks the farm for its geometry."""

import sys
from functools import partial, reduce
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Dict, Optional, Tuple

from farm.core.interpreters.serving import ask
from farm.core.user_code.imports import Layout
from farm.core.user_code.seeding import seeded
from farm.driving.generators.run import Result, Run, arrays

from .own_process import carry_out
from .points import pack_points, plain_points
from .starting import start_tool

BUILDERS = ("road_from_curvatures", "bezier_road", "catmull_rom_road", "fit_into_map")


class Trace(SimpleNamespace):
    """The columns of `farm.Trace`."""

    def __len__(self) -> int:
        return len(self.t)


class Validity(SimpleNamespace):
    """`valid`, `reason` and `road`; true only for a valid road."""

    def __bool__(self) -> bool:
        return bool(self.valid)


class Guest:
    """The tool in a file, as the farm's `RemoteObject`."""

    def __init__(
        self, file: str, root: Optional[str], name: str, params: Dict[str, Any], is_old: bool
    ) -> None:
        self._layout = Layout(Path(file), Path(root) if root else None)
        self._name, self._params, self._is_old = name, params, is_old
        sys.argv = [file]
        _offer_the_api()

    def run(self, setup: SimpleNamespace, seed: int) -> Tuple[bool, Optional[str]]:
        """As `carry_out`."""
        return carry_out(self._start, setup, seed)

    def _start(self, run: Run) -> None:
        self._layout.install()
        with seeded(run.seed):
            start_tool(self._load, self._params, run, self._layout if self._is_old else None, ask)

    def _load(self) -> Any:
        return reduce(getattr, self._name.split("."), self._layout.load())


def _offer_the_api() -> None:
    """Make the part of `import farm` that a generator uses work here."""
    arrays.pack_points, arrays.unpack_points = pack_points, partial(ask, "unpack_points")
    arrays.Validity = Validity
    arrays.unpack = lambda packed: Trace(**ask("unpack_trace", packed))
    arrays.validate = lambda points, map_size, _: Validity(
        **ask("validate", plain_points(points), map_size, True)
    )
    errors = vars(sys.modules["farm.core.errors"])
    api = {name: errors[name] for name in ("BudgetExhausted", "FarmError", "InputError")}
    api.update(Result=Result, Run=Run, Trace=Trace, Setup=SimpleNamespace, Road=SimpleNamespace)
    api.update({name: partial(_build, name) for name in BUILDERS})
    vars(sys.modules["farm"]).update(api, __all__=list(api))


def _build(name: str, *arguments: Any, **keywords: Any) -> Any:
    return ask("build", name, arguments, keywords)
