"""beamngpy 1.24, whose calls all lie on the game or the car, and whose replies come in order."""

from __future__ import annotations

import re
import socket
from typing import TYPE_CHECKING, Any

import beamngpy
import numpy as np

from farm.driving.simulators.beamng.dialects.common import CAMERA, Conversation

if TYPE_CHECKING:
    from types import SimpleNamespace

# Its types are not those of the beamngpy that is installed beside the farm.
_library: Any = beamngpy


class _Connection(_library.connection.Connection):
    """Opens at once, and once broken it stays broken. beamngpy's own spins for ever at a stream's end."""

    def __init__(self, game: Any, port: int, seconds: float) -> None:
        super().__init__(game, game.host, port)
        self._initialize_socket()
        try:
            self.skt.settimeout(seconds)
            self.skt.connect((game.host, port))
            self.skt.settimeout(None)
        except OSError:
            self.skt.close()
            raise

    def reconnect(self) -> None:
        raise ConnectionError

    def _recv_exactly(self, length: int) -> bytes:
        received = bytearray()
        while len(received) < length:
            part = self.skt.recv(min(length - len(received), 2**17))
            if not part:
                raise ConnectionError
            received += part
        return bytes(received)


class _Scenario(_library.Scenario):
    def connect(self, bng: Any) -> None:
        """Leave the car for `reach_car` to connect."""
        self.bng = bng


class Dialect(Conversation):
    """The conversation with BeamNG.tech 0.26."""

    scenario_type = _Scenario

    def greet(self, host: str, port: int, seconds: float) -> str | None:
        self.game = self.game or _library.BeamNGpy(host, port, remote=True)
        try:
            self.game.connection = _Connection(self.game, port, seconds)
            self.game.connection.hello()
        except OSError:
            self.disconnect()
            return None
        except _library.beamngcommon.BNGError as error:
            theirs = re.search(r"BeamNG\.tech's is: (\S+)$", str(error))
            if not theirs:
                raise
            return theirs[1]
        return str(_library.beamngcommon.PROTOCOL_VERSION)

    def identify(self) -> tuple[bool, str, str]:
        """It can't be asked for its licence or its folders."""
        return True, "", ""

    def load(self, layout: SimpleNamespace) -> None:
        """Build the scenario and load it, paused."""
        game = self.game
        self.make_scenario(layout)
        game.pause()
        game.set_deterministic()
        if self.options.speed_factor:
            self.run_lua(f"be:setPhysicsSpeedFactor({self.options.speed_factor})")
            game.remove_step_limit()
        else:
            game.set_steps_per_second(self.options.steps_per_second)
        game.load_scenario(self.scenario)
        self.reach_car(game.get_current_vehicles_info() or ())

    def open_car_port(self) -> int:
        return int(self.game.connection.message("StartVehicleConnection", vid=self.car.vid))

    def connect_car(self, port: int) -> bool:
        try:
            self.car.connection = _Connection(self.game, port, self.options.reply_timeout)
        except OSError:
            return False
        self.car.connection.hello()
        return True

    def start_scenario(self) -> None:
        self.game.start_scenario()
        self.game.pause()

    def engage_ai(self, goal: str, aggression: float, limit_mps: float | None) -> None:
        self.car.ai_set_aggression(aggression)
        if limit_mps is not None:
            self.car.ai_set_speed(limit_mps, mode="limit")
        self.car.ai_drive_in_lane(True)
        self.car.ai_set_waypoint(goal)

    def frame(self) -> Any:
        # `Camera.poll` converts byte by byte, and raises while there is no picture yet.
        colour = self.game.poll_camera(CAMERA, False)["data"].get("colour")
        if not colour:
            return None
        width, height = self.camera.resolution
        pixels = np.frombuffer(colour.encode() if isinstance(colour, str) else bytes(colour), np.uint8)
        # A camera on a car delivers its picture upside down.
        return pixels.reshape(height, width, 4)[::-1, ::-1, :3].copy()

    def observe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        self.car.poll_sensors()
        return {name: sensor.data for name, sensor in self.car.sensors.items()}, self.car.get_bbox()

    def step(self, count: int) -> None:
        self.game.step(count)

    def road_edges(self, road: str) -> Any:
        return self.game.get_road_edges(road)

    def run_lua(self, chunk: str, answer: bool = False) -> None:
        """Run Lua in the game. No answer comes back."""
        self.game.queue_lua_command(chunk)

    def stop_scenario(self) -> None:
        self.game.stop_scenario()

    def quit(self) -> None:
        self.game.quit_beamng()

    def sockets(self) -> list[socket.socket]:
        return [connection.skt for connection in self.connections()]
