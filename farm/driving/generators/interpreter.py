"""The farm's side of a tool in a process of its own: it offers the run, and ends as the tool did.

From a sandbox the requests are an author's words. So the clock that counts is the one here.
"""

import json
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from farm.core.errors import BudgetExhausted, FarmError, InputError, SimulatorFault
from farm.core.interpreters.remote import Offers, RemoteObject
from farm.driving.generators.guest.own_python import Guest
from farm.driving.generators.run import Result, Run, start_up_is_over
from farm.driving.generators.services import Services
from farm.driving.scenario.roads.points import is_scenario, unpack_points

_EXIT_GRACE_S = 3.0


def run_in_python(python: Path, run: Run, *tool: Any) -> None:
    """Run a `Guest` of these arguments. Leaves no process behind."""
    factory, services = f"{Guest.__module__}:Guest", Services(run)
    offers = {name: getattr(services, name) for name in vars(Services) if not name.startswith("_")}
    with closing(
        RemoteObject(
            python, factory, *tool, label="The tool", seconds=None, as_json=True, logged=True, oldest=6
        )
    ) as remote:
        serve(remote, run, run.setup.plain(), offers | {"dir": lambda: str(run.dir)})


def serve(
    remote: RemoteObject, run: Run, setup: Any, offers: Offers, on_begin: Callable[[], None] = lambda: None
) -> None:
    """Call the object's `run`, and answer it until the tool ends. Its errors arrive as a `FarmError`."""
    asked = _Requests(run, on_begin)
    own: Offers = {name: getattr(asked, name) for name in vars(_Requests) if not name.startswith("_")}
    try:
        ending = remote.call("run", setup, run.seed, offers={**offers, **own})
        remote.require_within_limits(str(ending[-1] or "") if isinstance(ending, list) and ending else "")
    except SimulatorFault as fault:
        raise FarmError(f"{fault} Its output is in the log.") from None
    remote.finish(_EXIT_GRACE_S)
    match ending:
        case True, _:
            raise BudgetExhausted("The run's budget is spent.")
        case _, str(traceback):
            raise FarmError(f"The tool raised in its own process:\n{traceback.rstrip()}")


class _Requests:
    def __init__(self, run: Run, on_begin: Callable[[], None]) -> None:
        self._run, self._on_begin, self._has_begun = run, on_begin, False

    def begin(self) -> None:
        """Only the first counts, or a tool could set back its clock."""
        if not self._has_begun:
            self._has_begun = True
            self._on_begin()
            start_up_is_over(self._run)

    def history(self) -> list[tuple[bytes, tuple[Any, ...]]]:
        return [(test._packed_points, test._fields) for test in self._run.history]

    def submit(self, roads: list[bytes | None]) -> tuple[list[tuple[Any, ...]], float, list[int]]:
        self.begin()
        try:
            results: Sequence[Result] = self._run.execute_many(map(_unpacked, roads))
        except BudgetExhausted as ending:
            results = ending.results
        return [result._fields for result in results], self._run.remaining, [one.index for one in results]

    def record(self, index: int, values: dict[str, Any]) -> None:
        known = max(self._run._last_index, len(self._run._history or ()))
        if not (isinstance(index, int) and 0 < index <= known and isinstance(values, dict)):
            raise InputError("run.record takes a result of this run.")
        self._run._keep(index, values)

    def space(self) -> tuple[dict[str, Any], dict[str, Any], int]:
        space = self._run.space
        assert space is not None
        return {name: entry._asdict() for name, entry in space.items()}, space.fixed, space.dimensions

    def space_at(self, shares: Any, evenly: bool) -> list[dict[str, Any]]:
        assert self._run.space is not None
        return self._run.space.at(shares, evenly)

    def pack_test(self, test: Any) -> bytes | None:
        return self._run._pack(test)

    def rejection(self, packed: bytes | None) -> str:
        return self._run.validate(_unpacked(packed)).reason


def _unpacked(packed: bytes | None) -> Any:
    """As the tool gave it, to be checked and packed anew."""
    try:
        return (
            None if packed is None else json.loads(packed) if is_scenario(packed) else unpack_points(packed)
        )
    except (ValueError, RecursionError):
        raise InputError("These bytes are no road.") from None
