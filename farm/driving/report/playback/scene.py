"""All that a playback shows of one drive, whatever it is then drawn with."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from farm.driving.agents.interface import Camera, RoadUser
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.oracle.trace import Samples, Trace
from farm.driving.report.drives import OTHERS
from farm.driving.report.playback.driver_view import about_pictures, declared_camera, graph_and_plan
from farm.driving.report.stored_drive import Drive, car_on, colour_of, is_comparison, read_drive
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.engine.report.labels import shortened
from farm.engine.results.layout import safe_name

GRAPH, PLAN = "#7b3294", "#008837"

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


class Rival(NamedTuple):
    """Another agent's car, or another road user. `boxes` has it at the times of the scene's own."""

    label: str
    colour: str
    path: Points
    boxes: Samples


@dataclass(frozen=True)
class Scene:
    """A drive on its road. `boxes` has the car's corners at each observation, as `Trace.box` does."""

    run: StoredRun
    title: str
    drive: Drive
    road: Road
    trace: Trace
    boxes: Samples
    signals: list[Signal]
    graph_and_plan: tuple[Points, Points] | None
    camera: Camera | None
    rivals: list[Rival]

    @property
    def path_label(self) -> str:
        """What the legend calls the car's own path."""
        return shortened(self.run.key.setup, 40) if is_comparison(self.run) else "path driven"

    @property
    def view_m(self) -> float:
        """The side of the square that follows the car."""
        return 80.0 if self.road.scenario else 48.0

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
        renderer, trace, pictures = Renderer(self.road, self.drive.setup), self.trace, []
        others = self.road.scenario.others if self.road.scenario else ()
        for now in moments.tolist():
            poses = [] if trace.others is None else trace.others[now].tolist()
            pairs = zip(others, poses, strict=True)
            renderer.show([RoadUser._make((one.name, one.kind, *pose, *one.size_m)) for one, pose in pairs])
            pictures.append(renderer.frame(camera, trace.x[now], trace.y[now], trace.heading_rad[now]))
        return list(map(Image.fromarray, pictures))


def title_of(run: StoredRun, index: int) -> str:
    """What a test is called above its picture."""
    tool, setup, repetition = run.key
    if is_comparison(run):
        return f"{shortened(setup, 40)} on road {index}"
    return f"{shortened(tool, 40)}, setup {shortened(setup)}, run {repetition}, test {index}"


def file_stem(run: StoredRun, index: int) -> str:
    """What a test's file is called."""
    return f"{safe_name(run.key.tool)}-{safe_name(run.key.setup)}-{run.key.repetition}-{index}"


def scene_of(run: StoredRun, position: int, rivals: Sequence[StoredRun] = ()) -> Scene | None:
    """The test in a row of a run's tests. None if it has no road, or no trace that places the car.

    The `rivals` drove the same roads.
    """
    from farm.driving.simulators.builtin.course import lane_coordinates

    drive = read_drive(run, position)
    road, trace = drive.road, drive.trace
    if road is None or not trace or not _places_car(trace):
        return None
    offsets_m = lane_coordinates(road.lane_centre, trace.x, trace.y)[1]
    met = drive.encounter()
    offered: list[tuple[str, str, int, Samples | None, str]] = [
        ("Speed", " km/h", 0, 3.6 * trace.speed_mps, ""),
        *((label, f" {unit}", int(unit == "m"), values, "") for label, unit, values in met),
        ("Steering", "°", 0, None if met else trace.steering, "+ is left"),
        ("Offset", " m", 2, offsets_m, "from the lane's centre, + is left"),
        *((shortened(name, 40), "", 3, values, "the agent's own") for name, values in trace.signals.items()),
    ]
    signals = [
        Signal(label, unit, digits, np.interp(trace.t, trace.t[known], values[known]), hint)
        for label, unit, digits, values, hint in offered
        if values is not None and (known := np.isfinite(values)).any()
    ]
    others = [Rival(shortened(one.name), OTHERS, boxes.mean(axis=1), boxes) for one, boxes in drive.others()]
    return Scene(
        run,
        title_of(run, drive.index),
        drive,
        road,
        trace,
        car_on(road, trace),
        signals,
        None if drive.setup.agent else graph_and_plan(run, road),
        declared_camera(run.setup),
        [*rivals_on(rivals, road, drive.index, trace.t), *others],
    )


def rivals_on(runs: Sequence[StoredRun], road: Road, index: int, times: Samples) -> list[Rival]:
    """Those runs' drives of a test that can be drawn."""
    rivals = []
    for run in runs:
        if (trace := run.trace(index)) and _places_car(trace):
            corners = [np.interp(times, trace.t, own) for own in car_on(road, trace).reshape(-1, 8).T]
            outcome = run.column("outcome")[run.column("index").searchsorted(index)]
            label, path = f"{shortened(run.key.setup, 40)} ({outcome})", np.column_stack([trace.x, trace.y])
            rivals.append(Rival(label, colour_of(run), path, np.column_stack(corners).reshape(-1, 4, 2)))
    return rivals


def _places_car(trace: Trace) -> bool:
    return bool(np.isfinite([trace.t, trace.x, trace.y, trace.heading_rad]).all())
