"""SDC Farm's public API. Names load on first use, so that `import farm` costs nothing."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any, List

from farm.core.user_code.after_import import AfterImport

if TYPE_CHECKING:
    from farm.cli.entry import run as run
    from farm.core.errors import BudgetExhausted as BudgetExhausted
    from farm.core.errors import FarmError as FarmError
    from farm.core.errors import InputError as InputError
    from farm.driving.agents.interface import Camera as Camera
    from farm.driving.agents.interface import CarState as CarState
    from farm.driving.agents.interface import Controls as Controls
    from farm.driving.agents.interface import RoadUser as RoadUser
    from farm.driving.agents.policy import Policy as Policy
    from farm.driving.analysis.regions.boundary import Boundary as Boundary
    from farm.driving.analysis.regions.margins import margin as margin
    from farm.driving.failures.tuning.simulating import simulate as simulate
    from farm.driving.formats.road_files.roads import read_roads as read_roads
    from farm.driving.generators.run import Result as Result
    from farm.driving.generators.run import Run as Run
    from farm.driving.oracle.judge import Oracle as Oracle
    from farm.driving.oracle.trace import Trace as Trace
    from farm.driving.report.notebook.results import Results as Results
    from farm.driving.scenario.roads.builders import bezier_road as bezier_road
    from farm.driving.scenario.roads.builders import catmull_rom_road as catmull_rom_road
    from farm.driving.scenario.roads.builders import fit_into_map as fit_into_map
    from farm.driving.scenario.roads.builders import road_from_curvatures as road_from_curvatures
    from farm.driving.scenario.roads.road import Road as Road
    from farm.driving.scenario.script import LaneChange as LaneChange
    from farm.driving.scenario.script import Participant as Participant
    from farm.driving.scenario.script import Scenario as Scenario
    from farm.driving.scenario.script import SpeedChange as SpeedChange
    from farm.driving.scenario.script import Start as Start
    from farm.driving.scenario.script import Trajectory as Trajectory
    from farm.driving.scenario.script import When as When
    from farm.driving.scenario.setup import Setup as Setup
    from farm.driving.scenario.space import Space as Space
    from farm.driving.simulators.builtin.simulator import BuiltinSimulator as BuiltinSimulator
    from farm.driving.simulators.spec import SimulatorSpec as SimulatorSpec
    from farm.driving.simulators.stepping import drive_in_steps as drive_in_steps

_HOMES = {
    "Boundary": "farm.driving.analysis.regions.boundary",
    "BudgetExhausted": "farm.core.errors",
    "BuiltinSimulator": "farm.driving.simulators.builtin.simulator",
    "Camera": "farm.driving.agents.interface",
    "CarState": "farm.driving.agents.interface",
    "Controls": "farm.driving.agents.interface",
    "FarmError": "farm.core.errors",
    "InputError": "farm.core.errors",
    "LaneChange": "farm.driving.scenario.script",
    "Oracle": "farm.driving.oracle.judge",
    "Participant": "farm.driving.scenario.script",
    "Policy": "farm.driving.agents.policy",
    "Result": "farm.driving.generators.run",
    "Results": "farm.driving.report.notebook.results",
    "Road": "farm.driving.scenario.roads.road",
    "RoadUser": "farm.driving.agents.interface",
    "Run": "farm.driving.generators.run",
    "Scenario": "farm.driving.scenario.script",
    "Setup": "farm.driving.scenario.setup",
    "SimulatorSpec": "farm.driving.simulators.spec",
    "Space": "farm.driving.scenario.space",
    "SpeedChange": "farm.driving.scenario.script",
    "Start": "farm.driving.scenario.script",
    "Trace": "farm.driving.oracle.trace",
    "Trajectory": "farm.driving.scenario.script",
    "When": "farm.driving.scenario.script",
    "bezier_road": "farm.driving.scenario.roads.builders",
    "catmull_rom_road": "farm.driving.scenario.roads.builders",
    "drive_in_steps": "farm.driving.simulators.stepping",
    "fit_into_map": "farm.driving.scenario.roads.builders",
    "margin": "farm.driving.analysis.regions.margins",
    "read_roads": "farm.driving.formats.road_files.roads",
    "road_from_curvatures": "farm.driving.scenario.roads.builders",
    "run": "farm.cli.entry",
    "simulate": "farm.driving.failures.tuning.simulating",
}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'farm' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> List[str]:
    return __all__


def _offer_environment(gymnasium: str) -> None:
    if "Drive-v0" not in sys.modules[gymnasium].registry:
        sys.modules[gymnasium].register("Drive-v0", "farm.driving.failures.tuning.environment:DriveEnv")


# `gymnasium.make("farm:Drive-v0")` imports this module, which does nothing if it was imported before.
if hasattr(sys.modules.get("gymnasium"), "register"):
    _offer_environment("gymnasium")
else:
    sys.meta_path.insert(0, AfterImport(["gymnasium"], _offer_environment))
