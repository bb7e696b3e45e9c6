"""The conversation with one instance, through beamngpy. Any call here can block for ever."""

import contextlib
import logging
import re
import socket
import sys
from typing import Any

import beamngpy
import numpy as np
from beamngpy.connection import Connection
from beamngpy.logging import BNGDisconnectedError, BNGError, BNGValueError
from beamngpy.sensors import Camera as CameraSensor
from numpy.typing import NDArray

from farm.core.errors import InputError, SimulatorFault
from farm.driving.agents.interface import Camera, Controls
from farm.driving.roads.road import Road
from farm.driving.setup import Setup
from farm.driving.simulators.beamng.samples import Sample, read_sample
from farm.driving.simulators.beamng.scenario import CAR, GOAL, ROAD, build_scenario, ground_z_m
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.beamng.versions import describe_version, pairing_advice

# beamngpy keeps resetting these to DEBUG and logs every step, which would flood the worker's log.
for _source in ("BeamNGpy", "Camera", "Scenario", "Vehicle"):
    logging.getLogger(f"beamngpy.{_source}").disabled = True

_VIEW_RANGE_M = (0.1, 300.0)


class _PlainConnection(Connection):
    """Its timeout bounds only connecting, and once broken it stays broken.

    beamngpy's own would reconnect silently after an error, and wait for a reply that can't come.
    """

    def hello(self) -> None:
        assert self.skt
        self.skt.reconnect_tries = 0
        self.skt.skt.settimeout(None)
        super().hello()


class Client:
    """Holds the main connection, and the scenario, car and camera of the current test."""

    def __init__(self, spec: BeamngSpec, host: str, port: int) -> None:
        self.home = self.user_path = ""
        self._spec = spec
        self._game = beamngpy.BeamNGpy(host, port, quit_on_close=False)
        self._scenario: Any = None
        self._car: Any = None
        self._camera: Any = None

    @property
    def version(self) -> str:
        return describe_version(self._spec, self.home, self.user_path)

    def try_connect(self, seconds: float) -> bool:
        """Whether an instance answers. It is never launched from here."""
        game = self._game
        game.connection = _PlainConnection(game.host, game.port, timeout=seconds)
        try:
            return bool(game.connection.connect_to_beamng(tries=1, log_tries=False))
        except (BNGDisconnectedError, OSError):  # A tunnel accepts, and hangs up if nothing is behind it.
            self.disconnect()
            return False
        except BNGError as error:
            if theirs := re.search(r"BeamNG\.tech's is: (v[\d.]+)$", str(error)):
                raise InputError(pairing_advice(theirs[1])) from error
            raise

    def identify(self) -> bool:
        """Learn the instance's folders, and return whether it is licensed."""
        licensed = bool(self._game.system.get_info()["tech"])
        paths = self._game.system.get_environment_paths()
        self.home, self.user_path = str(paths["home"]), str(paths["user"])
        return licensed

    def load(self, road: Road) -> None:
        """Build the road's scenario and load it, paused."""
        game, spec = self._game, self._spec
        self._scenario, self._car = build_scenario(spec, road)
        self._scenario.make(game)
        game.control.pause()
        # Set for every test: an attached instance may have been restarted or used by someone else.
        game.settings.set_deterministic(spec.steps_per_second, spec.speed_factor)
        try:
            game.scenario.load(self._scenario, connect_player_vehicle=False, connect_existing_vehicles=False)
        except BNGValueError as error:
            if "level not found" in str(error).lower():
                raise InputError(
                    f"BeamNG.tech has no level '{spec.level}'. Use a stock level such as tech_ground, or "
                    "give the level's folder as level_dir."
                ) from error
            raise
        if CAR not in game.vehicles.get_current_info(include_config=False):
            raise SimulatorFault(f"the car did not spawn. Check that the vehicle '{spec.vehicle}' exists")
        self._connect_car()

    def _connect_car(self) -> None:
        """`scenario.load` would do this without a time limit, which a firewall turns into minutes."""
        port = int(self._game.vehicles.start_connection(self._car, None)["result"])
        self._car.connection = _PlainConnection(self._game.host, port, timeout=self._spec.reply_timeout)
        try:
            self._car.connect(self._game, tries=1)
        except BNGError as error:
            if self._car.is_connected():
                raise
            raise SimulatorFault(
                f"the car's port {port} can't be reached. BeamNG.tech picks a new one for each test, so a "
                "firewall must let the program in, not only its main port"
            ) from error

    def start_scenario(self) -> None:
        self._game.scenario.start()
        self._game.control.pause()

    def engage_ai(self, setup: Setup) -> None:
        """Send BeamNG.AI to the goal."""
        self._car.ai.set_aggression(setup.aggression)
        if setup.speed_limit_mps is not None:
            self._car.ai.set_speed(setup.speed_limit_mps, mode="limit")
        self._car.ai.drive_in_lane(True)
        self._car.ai.set_waypoint(GOAL)

    def _mount(self, camera: Camera) -> CameraSensor:
        # In the car's frame, −y is ahead and +x is left. Frames travel by socket, to reach other hosts.
        return CameraSensor(
            "farm_camera",
            self._game,
            self._car,
            requested_update_time=self._spec.step_s,
            update_priority=1.0,
            pos=(camera.left_m, -camera.ahead_m, camera.up_m),
            resolution=(camera.width, camera.height),
            field_of_view_y=camera.fov_y_deg,
            near_far_planes=_VIEW_RANGE_M,
            is_render_annotations=False,
            is_render_depth=False,
        )

    def frame(self, camera: Camera) -> NDArray[np.uint8] | None:
        """The latest picture of the camera, which the first call mounts; None until it has rendered one."""
        self._camera = self._camera or self._mount(camera)
        picture = self._camera.poll()["colour"]
        return None if picture is None else np.array(picture)

    def observe(self) -> Sample:
        self._car.sensors.poll()
        return read_sample(self._car.sensors, self._car.get_bbox(), ground_z_m(self._spec))

    def control(self, controls: Controls) -> None:
        self._car.control(**controls._asdict(), parkingbrake=0.0)

    def advance(self) -> None:
        """Simulate one sampling interval."""
        self._game.control.step(self._spec.steps_per_sample)

    def road_as_built(self) -> NDArray[np.float64]:
        """The loaded road's left edge, middle and right edge, with shape (n, 3, 2)."""
        edges = self._game.scenario.get_road_edges(ROAD)
        return np.array([[edge[side][:2] for side in ("left", "middle", "right")] for edge in edges], float)

    def unload(self) -> None:
        """Leave nothing of the test in the instance or its user folder."""
        if self._camera:
            self._camera.remove()
        self._game.scenario.stop()
        self._scenario.delete(self._game)
        self._scenario = self._car = self._camera = None

    def quit(self) -> None:
        self._game.control.quit_beamng()

    def sever(self) -> None:
        """From another thread: make a blocked call fail."""
        for connection in (self._game.connection, getattr(self._car, "connection", None)):
            if link := getattr(connection, "skt", None):
                link.reconnect_tries = 0
                with contextlib.suppress(OSError):
                    link.skt.shutdown(socket.SHUT_RDWR)
                if sys.platform == "win32":  # There only closing wakes a reader.
                    link.skt.close()

    def disconnect(self) -> None:
        """Close the sockets, without a word to the instance."""
        for connection in (self._game.connection, getattr(self._car, "connection", None)):
            if connection:
                connection.disconnect()


def in_words(error: BaseException) -> str:
    """What an exception from a client's call says of the instance, in one line."""
    if isinstance(error, SimulatorFault):
        return str(error)
    if isinstance(error, BNGDisconnectedError | ConnectionError):
        return "it broke off the connection"
    detail = " ".join(f"{type(error).__name__}: {error!s:.300}".split()).rstrip(":")
    return detail if isinstance(error, BNGError | OSError) else f"its answer was not as expected ({detail})"
