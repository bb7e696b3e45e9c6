"""What the driver went by: the built-in driver's graph and plan, or an agent's camera."""

import ast
import math
from contextlib import suppress

from farm.core.errors import InputError
from farm.core.user_code.loading import locate
from farm.core.user_code.reference import split_reference
from farm.core.user_code.sources import Sources
from farm.driving.agents.interface import Camera
from farm.driving.agents.naming import model_of
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.oracle.lane import CAR_AHEAD_M
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.spec import BuiltinSpec

_USE_THE_RENDERER = ("builtin", "metadrive")


def graph_and_plan(run: StoredRun, road: Road) -> tuple[Points, Points] | None:
    """The built-in driver's nodes, and the path that it lays along them at the start. None for any other."""
    from farm.driving.simulators.builtin.graph import coarsen
    from farm.driving.simulators.builtin.plan import X, Y, lay_plan

    spec = run.folder.campaign.simulator_of(run.key.setup)
    if not isinstance(spec, BuiltinSpec) or _simulator_kind(run) != "builtin":
        return None
    try:
        profile = spec.load_profile()
    except InputError:  # The profile's file is on another machine.
        return None
    nodes = coarsen(road.spine, road.lane_width_m, profile.graph)
    x, y, heading = road.start_pose
    nose = x + CAR_AHEAD_M * math.cos(heading), y + CAR_AHEAD_M * math.sin(heading)
    return nodes, lay_plan(nodes, *nose, road.lane_width_m, profile.parameters)[:, [X, Y]]


def declared_camera(setup: Setup) -> Camera | None:
    """The agent's camera, as far as its options or its source tell. Reading results must not run an agent."""
    with suppress(InputError, TypeError, ValueError):
        if setup.agent and model_of(setup.agent):
            options = setup.agent_options.params.get("camera")
            return Camera(**options) if isinstance(options, dict) else Camera()  # type: ignore[arg-type]
        if setup.agent and split_reference(setup.agent):
            return _camera_in(Sources(*locate(setup.agent)))
    return None


def about_pictures(run: StoredRun) -> str:
    """Where the camera's pictures come from. It goes wherever they go."""
    if _simulator_kind(run) in _USE_THE_RENDERER:
        return "The agent's camera, drawn again from the trace by the farm's renderer."
    return f"The farm's sketch from the camera's place, not the picture that {run.simulator} gave the agent."


def _simulator_kind(run: StoredRun) -> str | None:
    """None for imported drives, whose campaign doesn't say what drove them."""
    spec = run.folder.campaign.simulator_of(run.key.setup)
    return spec.kind if "imported" not in run.folder.manifest and run.simulator == spec.label else None


def _camera_in(sources: Sources) -> Camera | None:
    """From `camera = True` or `camera = Camera(...)` with plain numbers: in the agent, else in its file."""
    file = sources.layout.file
    scopes = [found.node for found in sources.definitions(file, sources.name)]
    if not any(isinstance(scope, ast.ClassDef) and not scope.bases for scope in scopes):
        scopes.append(sources.tree(file))
    for node in (node for scope in scopes for node in ast.walk(scope)):
        if not isinstance(node, ast.Assign | ast.AnnAssign):
            continue
        target = node.targets[0] if isinstance(node, ast.Assign) else node.target
        if ast.unparse(target).rpartition(".")[2] != "camera" or node.value is None:
            continue
        if isinstance(call := node.value, ast.Call) and ast.unparse(call.func).endswith("Camera"):
            keywords = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
            return Camera(*map(ast.literal_eval, call.args), **keywords)
        return Camera() if ast.literal_eval(node.value) is True else None
    return None
