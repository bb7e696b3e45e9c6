"""A scene as a part of a page. Without scripts it is a still of the whole drive; `player.js` moves it."""

import base64
import io
import json
from functools import cache
from pathlib import Path

import jinja2
import numpy as np
from PIL import Image

from farm.driving.report import drives
from farm.driving.report.playback.scene import GRAPH, PLAN, Scene, Signal
from farm.driving.scenario.roads.points import Points
from farm.engine.report.cases import Widget
from farm.engine.report.page import Page, Part, Section

_TEMPLATES = Path(__file__).with_name("templates")
_MAX_MOMENTS = 600
_MAX_ROAD_POINTS = 500


def player(scene: Scene, colour: str, title: str = "", pictures: int = 30) -> Widget:
    """A card that plays a scene, with up to so many `pictures` from the agent's camera."""
    moments, seen = scene.moments(_MAX_MOMENTS), scene.moments(pictures)
    trace, road = scene.trace, scene.road
    times = trace.t[moments]
    across = 100 * (times - times[0]) / max(times[-1] - times[0], 1e-6)
    path = np.column_stack([trace.x, trace.y])[moments]
    everything = np.concatenate([road.left_edge, road.right_edge, path]) * (1, -1)
    low, high = everything.min(axis=0), everything.max(axis=0)
    side = (high - low).max() + 12
    kept = np.linspace(
        0, len(road.spine) - 1, min(len(road.spine) // (8 if road.scenario else 2) + 2, _MAX_ROAD_POINTS)
    ).astype(int)
    frames = [_jpeg_uri(picture) for picture in scene.pictures(seen)]
    data = {
        "t": times.round(2).tolist(),
        "cars": _each_on_map(scene.boxes[moments]),
        "rivals": [_each_on_map(rival.boxes[moments]) for rival in scene.rivals],
        "signals": [signal.values[moments].round(signal.digits).tolist() for signal in scene.signals],
        "pictures": list(zip(trace.t[seen].round(2).tolist(), frames, strict=False)),
        "view": scene.view_m,
    }
    html = _template().render(
        scene=scene,
        data=data,
        json=json.dumps(data, separators=(",", ":")),
        colour=colour,
        colours=vars(drives) | {"GRAPH": GRAPH, "PLAN": PLAN},
        whole=" ".join(f"{number:.1f}" for number in (*(low + high - side) / 2, side, side)),
        lanes=[
            (np.concatenate([left[kept], right[kept][::-1]]), fill)
            for left, right, fill in drives.lanes_of(road)
        ],
        path=path,
        curves=[_curve(signal, across, moments) for signal in scene.signals],
    )
    return Widget(title or scene.title, html, _text_of("player.js"), _text_of("player.css"))


def player_page(scene: Scene, colour: str) -> Page:
    """A page with one drive on it."""
    simulator = scene.run.simulator
    card = player(scene, colour, pictures=_MAX_MOMENTS)
    section = Section(
        "Playback",
        "The car's lane is white. Play the drive, or drag the slider.",
        [Part("", simulator, [card])],
    )
    return Page(scene.run.folder.campaign.name, simulator, {}, [section])


@cache
def _text_of(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


@cache
def _template() -> jinja2.Template:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["on_map"] = _on_map
    return templates.get_template("player.html")


def _on_map(points: Points) -> str:
    """As SVG takes them, whose y runs downwards."""
    return ("%.2f,%.2f " * len(points) % tuple((points * (1, -1)).ravel().tolist())).rstrip()


def _each_on_map(boxes: np.ndarray) -> list[str]:
    line = " ".join(["%.2f,%.2f"] * 4) + "\n"
    return (line * len(boxes) % tuple((boxes * (1, -1)).ravel().tolist())).splitlines()


def _curve(signal: Signal, across: np.ndarray, moments: np.ndarray) -> tuple[str, float]:
    """The points of a signal's chart, which is 100 by 100, and the height of its zero."""
    down = 95 - 90 * signal.heights()[moments]
    points = " ".join(f"{x:.1f},{y:.0f}" for x, y in zip(across.tolist(), down.tolist(), strict=True))
    return points, round(95 - 90 * float(signal.heights(np.zeros(1))[0]))


def _jpeg_uri(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=65, optimize=True)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
