"""The farm's side of the conversation with one instance. Any call here can block for ever."""

import json
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from farm.core.errors import InputError, SimulatorFault
from farm.core.interpreters.remote import RemoteError, RemoteObject
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.car import BeamngCar
from farm.driving.simulators.beamng.samples import check_timer
from farm.driving.simulators.beamng.scenario import GOAL, ROAD
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.beamng.versions import ReleasePair
from farm.driving.simulators.beside import UNCOMPILED, Call, can_run_in, drive_beside
from farm.driving.simulators.stepping import drive_in_steps

_GRAPH_FILE = "farm_graph.json"
# Before 0.34 Lua can't answer, so the nodes also go to a file in the user folder.
_READ_GRAPH = (
    "local places = {} "
    "for _, node in pairs(map.getMap().nodes) do table.insert(places, {node.pos.x, node.pos.y}) end "
    f"jsonWriteFile('/{_GRAPH_FILE}', places) "
    "return jsonEncode(places)"
)
_BROKEN_OFF = ("BNGDisconnectedError", "BrokenPipeError", "Connection")


class Client:
    """Speaks through the release's dialect, which lives in this process or in the simulator's own Python."""

    def __init__(self, spec: BeamngSpec, pair: ReleasePair) -> None:
        self._spec, self._pair = spec, pair
        factory = f"{__package__}.dialects.{pair.release.dialect}:Dialect"
        self.options = options = spec.plain()
        self._remote: RemoteObject | None = None
        if pair.python:
            label = f"beamngpy in {pair.python}"
            self._remote = RemoteObject(
                pair.python, factory, options, label=label, seconds=spec.launch_timeout, variables=UNCOMPILED
            )
            self._python = self._remote.call("python", seconds=spec.launch_timeout)
        else:
            self._dialect = resolve_name(factory)(options)

    def call(self, name: str, *arguments: Any) -> Any:
        """A method of the dialect."""
        return (
            self._remote.call(name, *arguments) if self._remote else getattr(self._dialect, name)(*arguments)
        )

    def try_connect(self, host: str, port: int, seconds: float) -> bool:
        """Whether an instance answers. Raises `InputError` if it is another release."""
        protocol = self.call("greet", host, port, seconds)
        if protocol is not None:
            self._pair.check_protocol(protocol)
        return protocol is not None

    def identify(self) -> tuple[bool, str, str]:
        """Whether the instance is licensed, and its home and user folder; empty before 0.35."""
        return self.call("identify")

    def load(self, layout: SimpleNamespace) -> None:
        """Build the scenario and load it, paused."""
        try:
            self.call("load", layout)
        except Exception as error:
            if "level not found" in str(error).lower():
                raise InputError(
                    f"BeamNG.tech has no level '{layout.level}'. Use a stock level such as smallgrid, or "
                    "give the level's folder as level_dir."
                ) from error
            raise

    def start_scenario(self) -> None:
        self.call("start_scenario")

    def engage_ai(self, setup: Setup) -> None:
        """Send BeamNG.AI to the goal."""
        self.call("engage_ai", GOAL, setup.aggression, setup.speed_limit_mps)

    def drive(self, road: Road, setup: Setup, call: Call) -> Trace:
        """The started scenario, to its verdict. Step by step it goes through `call`, which has a deadline."""
        make_car = partial(BeamngCar, self.options)
        if self._remote and can_run_in(self._python, False, setup):
            trace = drive_beside(self._remote, make_car, road, setup, self._spec.reply_timeout)
        else:
            trace = drive_in_steps(make_car(call, road, setup), road, setup)
        check_timer(trace.t.tolist(), self.options)
        return trace

    def road_as_built(self) -> NDArray[np.float64]:
        """The loaded road's left edge, middle and right edge, with shape (n, 3, 2)."""
        edges = self.call("road_edges", ROAD)
        return np.array([[edge[side][:2] for side in ("left", "middle", "right")] for edge in edges], float)

    def graph_as_built(self, user_folder: Path | None) -> Points | None:
        """The nodes of the loaded level's road graph, in no order; None if they can't be had from here."""
        text = self.call("run_lua", _READ_GRAPH, True)
        if not text and user_folder:
            text = next((file.read_text("utf-8") for file in user_folder.glob(f"*/{_GRAPH_FILE}")), None)
        return np.array(json.loads(text) or [], float).reshape(-1, 2) if text else None

    def unload(self) -> None:
        """Leave nothing of the test in the instance or its user folder."""
        self.call("unload")

    def quit(self) -> None:
        self.call("quit")

    def sever(self) -> None:
        """From another thread: make a blocked call fail."""
        if self._remote:
            self._remote.process.kill()
        else:
            self._dialect.sever()

    def disconnect(self) -> None:
        """Close the sockets, without a word to the instance."""
        if self._remote:
            self._remote.close()
        else:
            self._dialect.disconnect()


def in_words(error: BaseException) -> str:
    """What an exception from a client's call says of the instance, in one line."""
    if isinstance(error, RemoteError):
        kind, message = error.type_name, error.message
    elif isinstance(error, SimulatorFault):
        return str(error)
    else:
        kind, message = type(error).__name__, str(error)
    if kind.startswith(_BROKEN_OFF):
        return "it broke off the connection"
    detail = " ".join(f"{kind}: {message:.300}".split()).rstrip(":")
    is_plain = kind in ("BNGError", "OSError", "TimeoutError")
    return detail if is_plain else f"its answer was not as expected ({detail})"
