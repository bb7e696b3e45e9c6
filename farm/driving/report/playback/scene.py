"""All that a playback shows of one drive, whatever it is then drawn with."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from farm.driving.agents.interface import Camera
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.report.drives import read_drive
from farm.driving.report.playback.driver_view import about_pictures, declared_camera, graph_and_plan
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.engine.report.labels import printable, shortened

GRAPH, PLAN = "#7b3294", "#008837"
VIEW_M = 48.0
"""The side of the square that follows the car."""

_PICTURE_PIXELS = 320


class Signal(NamedTuple):
    """A quantity with a value for each observation. `hint` says what its sign means."""

    label: str
    unit: str
    digits: int
    values: Samples
    hint: str = ""

    def heights(self, values: Samples | None = None) -> Samples:
        """The signal's values, or others, from 0 to 1 on a scale that includes zero."""
        low, high = min(self.values.min(), 0), max(self.values.max(), 0)
        return ((self.values if values is None else values) - low) / max(high - low, 1e-6)


@dataclass(frozen=True)
class Scene:
    """A drive on its road. `boxes` has the car's corners at each observation, as `Trace.box` does."""

    run: StoredRun
    title: str
    verdict: str
    road: Road
    trace: Trace
    boxes: Samples
    signals: list[Signal]
    exit: Points | None
    graph_and_plan: tuple[Points, Points] | None
    camera: Camera | None

    @property
    def camera_note(self) -> str:
        """Where the pictures come from."""
        return about_pictures(self.run)

    def moments(self, most: int) -> NDArray[np.intp]:
        """Up to `most` evenly spread observations, with the first and the last."""
        return np.linspace(0, len(self.trace) - 1, min(most, len(self.trace))).round().astype(np.intp)

    def pictures(self, moments: NDArray[np.intp]) -> list[Image.Image]:
        """The camera's view at some observations; none without a camera."""
        if self.camera is None:
            return []
        from farm.driving.agents.camera.renderer import Renderer

        width, height = self.camera.width, self.camera.height
        scale = min(1, _PICTURE_PIXELS / max(width, height))
        camera = replace(
            self.camera, width=max(1, round(width * scale)), height=max(1, round(height * scale))
        )
        renderer, trace = Renderer(self.road, self.run.setup.look), self.trace
        poses = np.column_stack([trace.x, trace.y, trace.heading_rad])[moments]
        return [Image.fromarray(renderer.frame(camera, *pose)) for pose in poses.tolist()]


def scene_of(run: StoredRun, position: int) -> Scene | None:
    """The test in a row of a run's tests. None if it has no road, or no trace that places the car."""
    from farm.driving.oracle.lane import car_boxes
    from farm.driving.simulators.builtin.course import lane_coordinates

    drive, key = read_drive(run, position), run.key
    road, trace = drive.road, drive.trace
    if road is None or not trace or not np.isfinite([trace.t, trace.x, trace.y, trace.heading_rad]).all():
        return None
    offsets_m = lane_coordinates(road.lane_centre, trace.x, trace.y)[1]
    offered = [
        ("Speed", " km/h", 0, 3.6 * trace.speed_mps, ""),
        ("Steering", "°", 0, trace.steering, "+ is left"),
        ("Offset", " m", 2, offsets_m, "from the lane's centre, + is left"),
    ]
    signals = [
        Signal(label, unit, digits, np.interp(trace.t, trace.t[known], values[known]), hint)
        for label, unit, digits, values, hint in offered
        if values is not None and (known := np.isfinite(values)).any()
    ]
    has_boxes = trace.box is not None and np.isfinite(trace.box).all()
    outcome, reason = run.column("outcome")[position], run.column("reason")[position] or ""
    return Scene(
        run,
        f"{shortened(key.tool, 40)}, setup {shortened(key.setup)}, run {key.repetition}, test {drive.index}",
        printable(f"{outcome}: {reason.rstrip('.')}. {drive.describe_exit()}").strip(),
        road,
        trace,
        np.asarray(trace.box) if has_boxes else car_boxes(trace.x, trace.y, trace.heading_rad),
        signals,
        drive.exit,
        graph_and_plan(run, road),
        declared_camera(run.setup),
    )
