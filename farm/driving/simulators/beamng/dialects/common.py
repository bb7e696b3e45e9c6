"""What is said alike to every beamngpy. Any call here can block for ever."""

from __future__ import annotations

import contextlib
import logging
import socket
import sys
import uuid
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any

import beamngpy
from beamngpy.sensors import Camera, Electrics, Timer

from farm.core.errors import SimulatorFault

if TYPE_CHECKING:
    from types import SimpleNamespace

# beamngpy keeps resetting these to DEBUG and logs every step, which would flood the worker's log.
for _source in ("BeamNGpy", "Camera", "Scenario", "Vehicle"):
    logging.getLogger(f"beamngpy.{_source}").disabled = True

CAMERA = "farm_camera"


class Conversation(ABC):
    """Holds the main connection, and the scenario, car and camera of the current test.

    `options` has the values of the simulator's spec, and a `layout` is made by `scenario.lay_out`.
    """

    scenario_type: Any = beamngpy.Scenario
    python = sys.version_info[:2]

    def __init__(self, options: SimpleNamespace) -> None:
        self.options = options
        self.game: Any = None
        self.scenario: Any = None
        self.car: Any = None
        self.camera: Any = None
        self.bodies: dict[str, Any] = {}

    @abstractmethod
    def greet(self, host: str, port: int, seconds: float) -> str | None:
        """Connect, and return the instance's protocol; None if nothing answers. It is never launched here."""

    @abstractmethod
    def open_car_port(self) -> int:
        """Have the instance listen for the loaded car."""

    @abstractmethod
    def connect_car(self, port: int) -> bool:
        """Whether the car's port could be reached."""

    @abstractmethod
    def sockets(self) -> list[socket.socket]:
        """Those that are open."""

    @abstractmethod
    def step(self, count: int) -> None: ...

    @abstractmethod
    def observe(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The sensors' readings, and the corners of the car's box."""

    def move(self, name: str, position: Any, rotation: Any) -> None:
        """Put one of a scenario's bodies somewhere else."""
        raise NotImplementedError

    def make_scenario(self, layout: SimpleNamespace, **placement: Any) -> None:
        """A scenario and a car that no test has used, so that nothing carries over from the last one."""
        # Scenarios are files in the user folder, and BeamNG.tech reacts badly when one is overwritten.
        self.scenario = self.scenario_type(layout.level, f"farm_{uuid.uuid4().hex[:12]}", authors="SDC Farm")
        if not layout.road_is_in_level:
            for number, nodes in enumerate([layout.nodes, *layout.other_lanes]):
                name = f"lane_{number}" if number else layout.road
                surface = beamngpy.Road(layout.material, rid=name, interpolate=False)
                surface.nodes.extend(nodes)
                self.scenario.add_road(surface)
            # Not `add_checkpoints`: that makes a race, which may end the scenario before the oracle does.
            name, end = layout.goal, layout.nodes[-1][:3]
            self.scenario.add_object(
                beamngpy.ScenarioObject(name, name, "BeamNGWaypoint", end, layout.goal_size, (0, 0, 0, 1))
            )
        self.car = beamngpy.Vehicle(layout.car, model=self.options.vehicle)
        self.car.attach_sensor("electrics", Electrics())
        self.car.attach_sensor("timer", Timer())
        self.scenario.add_vehicle(self.car, layout.position, layout.rotation, **placement)
        self.bodies = {body.name: self._add(body, placement) for body in layout.bodies}
        self.scenario.make(self.game)

    def _add(self, body: SimpleNamespace, placement: dict[str, Any]) -> Any:
        if body.model:
            vehicle = beamngpy.Vehicle(body.name, model=body.model)
            self.scenario.add_vehicle(vehicle, body.position, body.rotation, **placement)
            return vehicle
        prop = beamngpy.ProceduralCube(body.position, body.size_m, body.name, body.rotation)
        self.scenario.add_procedural_mesh(prop)
        return prop

    def reach_car(self, spawned: Any) -> None:
        """Connect to the car. beamngpy's own loading has no time limit for it: a firewall costs minutes."""
        if self.car.vid not in spawned:
            raise SimulatorFault(
                f"the car did not spawn. Check that the vehicle '{self.options.vehicle}' exists"
            )
        for name, body in self.bodies.items():
            if isinstance(body, beamngpy.Vehicle) and name not in spawned:
                model = body.options["model"]
                raise SimulatorFault(f"a road user did not spawn. Check that the vehicle '{model}' exists")
        port = self.open_car_port()
        if not self.connect_car(port):
            raise SimulatorFault(
                f"the car's port {port} can't be reached. BeamNG.tech picks a new one for each test, so a "
                "firewall must let the program in, not only its main port"
            )

    def mount(self, lens: dict[str, Any]) -> None:
        """Put a camera on the car. Its frames travel by socket, to reach other hosts."""
        self.camera = Camera(
            CAMERA,
            self.game,
            self.car,
            update_priority=1.0,
            is_using_shared_memory=False,
            is_visualised=False,
            is_render_annotations=False,
            is_render_depth=False,
            **lens,
        )

    def advance(self, steps: int, inputs: dict[str, float] | None, moves: list[Any]) -> Any:
        """Set the controls, move the other road users, simulate, and observe."""
        if inputs:
            self.car.control(**inputs)
        for move in moves:
            self.move(*move)
        self.step(steps)
        return self.observe()

    def unload(self) -> None:
        """Leave nothing of the test in the instance or its user folder."""
        if self.camera:
            self.camera.remove()
        self.stop_scenario()
        self.scenario.delete(self.game)
        self.scenario = self.car = self.camera = None

    @abstractmethod
    def stop_scenario(self) -> None: ...

    def connections(self) -> list[Any]:
        """The main one and the car's, as far as they are open."""
        both = (getattr(owner, "connection", None) for owner in (self.game, self.car))
        return [connection for connection in both if connection and connection.skt]

    def sever(self) -> None:
        """From another thread: make a blocked call fail."""
        with contextlib.suppress(AttributeError):  # The other thread has just closed them.
            for link in self.sockets():
                with contextlib.suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)
                if sys.platform == "win32":  # There only closing wakes a reader.
                    link.close()

    def disconnect(self) -> None:
        """Close the sockets, without a word to the instance."""
        for connection in self.connections():
            connection.disconnect()
