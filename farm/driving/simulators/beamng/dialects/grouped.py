"""beamngpy 1.29 and later, whose calls come in groups such as `game.scenario`."""

from __future__ import annotations

import socket
from typing import TYPE_CHECKING, Any

import beamngpy
import numpy as np
from beamngpy.api.beamng import GEVehiclesApi
from beamngpy.connection import Connection
from beamngpy.connection.prefixed_length_socket import PrefixedLengthSocket
from beamngpy.logging import BNGDisconnectedError, BNGError

from farm.core.errors import SimulatorFault
from farm.driving.simulators.beamng.dialects.common import Conversation

if TYPE_CHECKING:
    from types import SimpleNamespace

_VERSION = tuple(int(part) for part in beamngpy.__version__.split(".")[:2])
_ANSWERS_LUA = _VERSION >= (1, 31)
_TELLS_PATHS = _VERSION >= (1, 32)
_TAKES_SPEED_FACTOR = _VERSION >= (1, 35)
_MOVES_CARS = _VERSION >= (1, 36)


class _Socket(PrefixedLengthSocket):
    """Its timeout bounds only connecting, and once broken it stays broken.

    beamngpy's own would reconnect silently after an error, and wait for a reply that can't come.
    """

    def __init__(self, host: str, port: int, seconds: float) -> None:
        self._seconds = seconds
        super().__init__(host, port)
        self.skt.settimeout(None)

    def _initialize_socket(self, *given: Any) -> socket.socket:
        fresh = super()._initialize_socket(*given)
        fresh.settimeout(self._seconds)
        return fresh

    def reconnect(self) -> None:
        raise BNGDisconnectedError("The connection broke.")


class _Connection(Connection):
    """Opens at once, and notes the other side's protocol even if beamngpy can't read the rest."""

    def __init__(self, host: str, port: int, seconds: float) -> None:
        super().__init__(host, port)
        self.skt = _Socket(host, port, seconds)
        self.heard: str | None = None

    def _unpack_data(self, data: bytes) -> Any:
        message = super()._unpack_data(data)
        self.heard = self.heard or message.get("protocolVersion")
        return message

    def connect_to_vehicle(self, vehicle: Any, tries: int = 1) -> bool:
        self.hello()
        return True


class Dialect(Conversation):
    """The conversation with BeamNG.tech 0.32 or later."""

    def greet(self, host: str, port: int, seconds: float) -> str | None:
        self.game = self.game or beamngpy.BeamNGpy(host, port, quit_on_close=False)
        try:
            self.game.connection = _Connection(host, port, seconds)
            self.game.connection.hello()
        except (BNGDisconnectedError, OSError):  # A tunnel accepts, and hangs up if nothing is behind it.
            self.disconnect()
            return None
        except BNGError:
            if self.game.connection.heard in (None, Connection.PROTOCOL_VERSION):
                raise
        return str(self.game.connection.heard)

    def identify(self) -> tuple[bool, str, str]:
        """Whether the instance is licensed, and its home and user folder if it tells them."""
        licensed = bool(self.game.system.get_info()["tech"])
        paths = self.game.system.get_environment_paths() if _TELLS_PATHS else {"home": "", "user": ""}
        return licensed, str(paths["home"]), str(paths["user"])

    def load(self, layout: SimpleNamespace) -> None:
        """Build the scenario and load it, paused."""
        game = self.game
        self.make_scenario(layout, **({"safe_spawn": False} if _MOVES_CARS else {}))
        game.control.pause()
        self._set_pace()
        game.scenario.load(self.scenario, connect_player_vehicle=False, connect_existing_vehicles=False)
        self.reach_car(game.vehicles.get_current_info(include_config=False))

    def _set_pace(self) -> None:
        """For every test: an attached instance may have been restarted or used by someone else."""
        settings, factor = self.game.settings, self.options.speed_factor
        if not factor:
            settings.set_deterministic(self.options.steps_per_second)
            return
        if _TAKES_SPEED_FACTOR:
            settings.set_deterministic(speed_factor=factor)
        else:
            self.run_lua(f"be:setPhysicsSpeedFactor({factor})")
        settings.remove_step_limit()

    def open_car_port(self) -> int:
        return int(self.game.vehicles.start_connection(self.car, None)["result"])

    def connect_car(self, port: int) -> bool:
        try:
            self.car.connection = _Connection(self.game.host, port, self.options.reply_timeout)
        except OSError:
            return False
        self.car.connect(self.game)
        return True

    def start_scenario(self) -> None:
        self.game.scenario.start()
        self.game.control.pause()

    def engage_ai(self, goal: str, aggression: float, limit_mps: float | None) -> None:
        self.car.ai.set_aggression(aggression)
        if limit_mps is not None:
            self.car.ai.set_speed(limit_mps, mode="limit")
        self.car.ai.drive_in_lane(True)
        self.car.ai.set_waypoint(goal)

    def frame(self) -> Any:
        picture = self.camera.poll()["colour"]
        return None if picture is None else np.array(picture.convert("RGB"))

    def observe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        self.car.sensors.poll()
        return {name: dict(sensor) for name, sensor in self.car.sensors.items()}, self.car.get_bbox()

    def step(self, count: int) -> None:
        self.game.control.step(count)

    def move(self, name: str, position: Any, rotation: Any) -> None:
        body = self.bodies[name]
        if not isinstance(body, beamngpy.Vehicle):
            self.game.scenario.teleport_object(body, position, rotation)
        elif not self.game.vehicles.teleport(name, position, rotation, reset=False):
            raise SimulatorFault("a road user has vanished")

    def box_of(self, name: str) -> Any:
        """The corners of another vehicle. Its own `get_bbox` would need a connection to it."""
        return GEVehiclesApi(self.game, self.bodies[name]).get_bbox()

    def road_edges(self, road: str) -> Any:
        return self.game.scenario.get_road_edges(road)

    def run_lua(self, chunk: str, answer: bool = False) -> str | None:
        """Run Lua in the game. Its answer comes back only from 0.34 on."""
        wanted = {"response": True} if answer and _ANSWERS_LUA else {}
        return self.game.control.queue_lua_command(chunk, **wanted)

    def stop_scenario(self) -> None:
        self.game.scenario.stop()

    def quit(self) -> None:
        self.game.control.quit_beamng()

    def sockets(self) -> list[socket.socket]:
        return [connection.skt.skt for connection in self.connections()]
