"""What the stand-in answers: one method per message, `v_` marking those of the vehicle's connection."""

import json
import math
import re
import time
from pathlib import Path

from .car import OUTLINES, RIDE_HEIGHT_M, WHEEL_DEG, Car, Driver, Parked, edges_of
from .releases import PROTOCOLS, SINCE

GROUND_Z_M = {"tech_ground": 0.0, "smallgrid": 0.0, "tig": -28.0}
STOCK_LEVELS = {"tech_ground", "smallgrid"}
# Until it is told otherwise, so that a farm that never sets the step rate is found out.
DEFAULT_FPS = 20


def heading_of(matrix):
    return math.atan2(-matrix[4], -matrix[3])


def json_objects(prefab):
    return [json.loads(re.sub(r",\s*([}\]])", r"\1", line)) for line in prefab.splitlines() if line.strip()]


def torque_objects(prefab):
    """The objects of a prefab in TorqueScript, as beamngpy 1.24 writes it."""
    objects = []
    for kind, name, body in re.findall(r"new (\w+)\((\w+)\) \{(.*?)\};", prefab, re.DOTALL):
        fields = re.findall(r'(\w+) = "(.*?)";', body)
        item = {"class": kind, "name": name, "jBeam": dict(fields).get("JBeam"), "nodes": []}
        for key, text in fields:
            if key == "Node":
                item["nodes"].append([float(word) for word in text.split()])
            elif key in ("position", "rotationMatrix"):
                item[key] = [float(word) for word in text.split()]
        objects.append(item)
    return objects


class World:
    def __init__(self, home, user, settings, open_vehicle_port):
        self._home, self._user, self._settings = home, user, settings
        self._open_vehicle_port = open_vehicle_port
        self._fps, self._speed_factor = DEFAULT_FPS, None
        self._minor, self._cameras = settings["minor"], {}
        # Levels are looked for at the start, and not later.
        self._levels = STOCK_LEVELS | {path.parent.name for path in user.glob("levels/*/info.json")}
        self._level_text = None
        self.nodes = self._car = None

    def answer(self, name, request):
        handler = getattr(self, re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().replace(".", "_"), None)
        known = handler and self._minor >= SINCE.get(name, 0)
        return handler(request) if known else {"bngError": f"Unknown message {name}"}

    def hello(self, request):
        return {"type": "Hello", "protocolVersion": self._settings.get("protocol", PROTOCOLS[self._minor])}

    v_hello = hello

    def get_system_info(self, request):
        return {"type": "GetSystemInfo", "os": {"type": "linux"}, "tech": self._settings["licensed"]}

    def get_environment_paths(self, request):
        user = self._settings.get("user_path", str(self._user))
        return {"type": "GetEnvironmentPaths", "home": str(self._home), "user": user}

    def create_scenario(self, request):
        # Not the path that a client would guess.
        path = f"/levels/{request['level']}/scenarios/made/{request['name']}.json"
        self._file(path).parent.mkdir(parents=True, exist_ok=True)
        self._file(path).write_text(request["prefab"])
        return {"type": "CreateScenario", "result": path}

    def delete_scenario(self, request):
        self._file(request["path"]).unlink()
        return {"type": "DeleteScenario"}

    def load_scenario(self, request):
        if not self._file(request["path"]).is_file():
            return {"bngValueError": f'Scenario not found: "{request["path"]}"'}
        level = request["path"].split("/")[2]
        if level not in self._levels and self._minor < 34:
            time.sleep(3600)  # These releases have no such answer.
        if level not in self._levels:
            return {"bngValueError": f'Level not found: "{level}"'}
        prefab = self._file(request["path"]).read_text()
        objects = self._items_of(level) + (torque_objects if self._minor == 26 else json_objects)(prefab)
        self._objects = {item["class"]: item for item in objects}
        road = next(item for item in objects if item["class"] == "DecalRoad")
        self.nodes = [(x, y, width) for x, y, _, width in road["nodes"]]
        vehicles = {item["name"]: item for item in objects if item["class"] == "BeamNGVehicle"}
        self._spawn(vehicles.pop("ego"), GROUND_Z_M[level])
        self._props = set()
        self._others = {
            name: Parked(item["jBeam"], item["position"], heading_of(item["rotationMatrix"]))
            for name, item in vehicles.items()
            if item["jBeam"] in OUTLINES.keys() - {self._settings.get("lacks_model")}
        }
        return {"type": "MapLoaded"}

    def _items_of(self, level):
        file = self._file(f"/levels/{level}/main/MissionGroup/generated/items.level.json")
        if not (self._settings.get("keeps_level") and self._level_text):
            self._level_text = file.read_text() if file.is_file() else ""
        return [json.loads(line) for line in self._level_text.splitlines()]

    def engine_flags(self, request):
        return {"type": "SetEngineFlags"}

    def remove_fpslimit(self, request):
        return {"type": "RemovedFPSLimit"}

    def queue_lua_command_ge(self, request):
        """It runs no Lua, and knows two chunks by sight. The graph has a node every `graph_gap` samples."""
        reply, chunk = {"type": "ExecutedLuaChunkGE"}, request["chunk"]
        if factor := re.fullmatch(r"be:setPhysicsSpeedFactor\((\d+)\)", chunk):
            self._speed_factor = int(factor[1])
        elif "map.getMap()" in chunk:
            gap = self._settings.get("graph_gap", 22 if self._minor <= 32 else 8)
            places = json.dumps(sorted(node[:2] for node in [*self.nodes[::gap], self.nodes[-1]]))
            self._file(re.search(r"jsonWriteFile\('(.*?)'", chunk)[1]).write_text(places)
            if request.get("resp") and self._minor >= 34:
                reply["resp"] = places
        return reply

    def _spawn(self, vehicle, ground_z_m):
        x, y, z = vehicle["position"]
        heading = heading_of(vehicle["rotationMatrix"]) + self._settings.get("spawn_turn_rad", 0.0)
        self._car = Car(x, y, heading) if vehicle["jBeam"] == "etk800" else None
        self._vid = vehicle["name"]
        self._z, self._ground_z_m = z, ground_z_m
        self._timer_s, self._started = self._settings.get("timer_start_s", 0.0), False
        self._driver, self._ai = None, {}

    def pause(self, request):
        return {"type": "Paused"}

    def set_physics_deterministic(self, request):
        self._speed_factor = request.get("speedFactor") if self._minor >= 38 else None
        return {"type": "SetPhysicsDeterministic"}

    def fpslimit(self, request):
        self._fps = request["fps"]
        return {"type": "SetFPSLimit"}

    def get_player_vehicle_id(self, request):
        if self._car is None:
            return {"bngError": "No player vehicle"}
        return {"type": "getPlayerVehicleID", "id": 1, "vid": self._vid}

    def get_current_vehicles(self, request):
        vehicles = {self._vid: {"id": 1, "model": "etk800"}} if self._car else []
        for number, (name, other) in enumerate(self._others.items() if vehicles else (), 2):
            vehicles[name] = {"id": number, "model": other.model}
        return {"type": "GetCurrentVehicles", "result": vehicles}

    def create_cube(self, request):
        self._props.add(request["name"])
        return {"type": "CreatedCube"}

    def teleport_scenario_object(self, request):
        if request["id"] not in self._props:
            return {"bngError": "attempt to index a nil value"}
        return {"type": "ScenarioObjectTeleported"}

    def teleport(self, request):
        if other := self._others.get(request["vehicle"]):
            yaw = 2 * math.atan2(*request["rot"][2:]) + self._settings.get("teleport_turn_rad", 0.0)
            other.put(request["pos"], -math.pi / 2 - yaw)
        return {"type": "Teleported", "success": bool(other)}

    def start_vehicle_connection(self, request):
        return {"type": "StartVehicleConnection", "vid": request["vid"], "result": self._open_vehicle_port()}

    def start_scenario(self, request):
        self._started = True
        return {"type": "ScenarioStarted"}

    def stop_scenario(self, request):
        self.nodes = self._car = None
        return {"type": "ScenarioStopped"}

    def quit(self, request):
        return {"type": "Quit"}

    def step(self, request):
        time.sleep(self._settings.get("step_delay_s", 0))
        seconds = 0.05 * self._speed_factor if self._speed_factor else 1 / self._fps
        seconds *= self._settings.get("timer_scale", 1)
        for _ in range(request["count"] if self._started else 0):
            if self._driver:
                self._driver.act(self._car)
            self._car.step(seconds, self._settings.get("reverses"))
            self._timer_s += seconds
            self._z = max(self._z - 10 * seconds, self._ground_z_m + RIDE_HEIGHT_M)
        return {"type": "Stepped"}

    def sensor_request(self, request):
        return {"type": "SensorData", "data": {name: {"time": self._timer_s} for name in request["sensors"]}}

    def get_bbox_corners(self, request):
        other = self._others.get(request["vid"])
        rear_left, rear_right, front_right, front_left = (other or self._car).corners()
        z = other.z if other else self._z
        low, high = z - RIDE_HEIGHT_M, z + 1.2
        points = []
        for right, left in ((front_right, front_left), (rear_right, rear_left)):
            points += [(*right, low), (*right, high), (*left, high), (*left, low)]
        return {"type": "BBoxCorners", "points": points}

    def get_decal_road_edges(self, request):
        shift = self._settings.get("road_shift_m", 0.0)
        sides = ("left", "right", "middle")
        edges = [
            {side: (x + shift, y, self._ground_z_m) for side, (x, y) in zip(sides, row, strict=True)}
            for row in edges_of(self.nodes)
        ]
        return {"type": "DecalRoadEdges", "edges": edges}

    def open_camera(self, request):
        if not self._settings["renders"]:
            return {"bngError": "The renderer is not available"}
        self._cameras[request["name"]] = request["size"]
        return {"type": "OpenedCamera"}

    def poll_camera(self, request):
        """Nothing before the first step; then one colour, whose red is the speed."""
        width, height = self._cameras[request["name"]]
        pixel = bytes([int(self._car.speed_mps), 200, 30, 255])[: 3 if self._minor in (35, 36) else 4]
        rendered = self._timer_s > 0 and not self._settings.get("blind")
        return {"type": "PollCamera", "data": {"colour": pixel * width * height if rendered else b""}}

    def close_camera(self, request):
        del self._cameras[request["name"]]
        return {"type": "ClosedCamera"}

    def v_sensor_request(self, request):
        car = self._car
        dx, dy = math.cos(car.heading_rad), math.sin(car.heading_rad)
        state = {"time": time.time(), "pos": [car.x, car.y, self._z], "dir": [dx, dy, 0.0], "up": [0, 0, 1]}
        state["vel"] = [dx * car.speed_mps, dy * car.speed_mps, 0.0]
        values = {"wheelspeed": car.speed_mps, "steering": -WHEEL_DEG * car.steering}
        values |= {"throttle": car.throttle, "brake": car.brake}
        if self._timer_s > 0:
            values |= {
                "steering_input": car.steering,
                "throttle_input": car.throttle,
                "brake_input": car.brake,
            }
        readings = {"State": {"state": state}, "Electrics": {"values": values}}
        data = {name: readings[sensor["type"]] for name, sensor in request["sensors"].items()}
        return {"type": "SensorData", "data": data}

    def v_set_ai_aggression(self, request):
        return {"type": "AiAggressionSet"}

    def v_set_ai_mode(self, request):
        return {"type": "AiModeSet"}

    def v_set_ai_speed(self, request):
        self._ai["speed_limit_mps"] = request["speed"] * self._settings.get("speed_scale", 1)
        return {"type": "AiSpeedSet"}

    def v_set_drive_in_lane(self, request):
        self._ai["in_lane"] = request["lane"] == "on"
        return {"type": "AiDriveInLaneSet"}

    def v_set_ai_waypoint(self, request):
        goal = self._objects["BeamNGWaypoint"]
        if request["target"] == goal["name"] and tuple(goal["position"][:2]) == self.nodes[-1][:2]:
            self._driver = Driver(self.nodes, **{"in_lane": False} | self._ai)
        return {"type": "AiWaypointSet"}

    def v_control(self, request):
        for name in ("steering", "throttle", "brake", "parkingbrake"):
            setattr(self._car, name, request.get(name, getattr(self._car, name)))
        return {"type": "Controlled"}

    def _file(self, path):
        return Path(self._user, path.lstrip("/"))
