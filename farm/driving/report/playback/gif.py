"""A scene as an animated GIF, at the drive's own pace."""

import io
import textwrap
from dataclasses import replace
from functools import cache
from itertools import pairwise

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from farm.driving.report.drives import EXIT, VERGE, lanes_of
from farm.driving.report.playback.scene import GRAPH, PLAN, Scene
from farm.driving.scenario.roads.points import Points
from farm.engine.report.labels import printable
from farm.engine.report.palette import GRID, INK, MUTED, PAPER

_WIDTH, _HEIGHT, _TOP, _MAP, _MARGIN = 800, 500, 56, 416, 12
_RIGHT = _MAP + 2 * _MARGIN + 4
_CHART = _WIDTH - _RIGHT - _MARGIN
_PICTURE_HEIGHT = 160
_MAX_FRAMES, _MAX_CHARTS = 150, 6
_LAST_FRAME_MS = 2000
# Pillow draws without smoothing, so the map is drawn larger and then reduced.
_FINE = 2


def to_gif(scene: Scene, colour: str) -> bytes:
    """The animation. It rests on its last frame, then starts again."""
    scene, moments = replace(scene, signals=scene.signals[:_MAX_CHARTS]), scene.moments(_MAX_FRAMES)
    pictures, sheet = scene.pictures(moments), _sheet(scene, colour)
    frames = []
    for count, now in enumerate(moments.tolist()):
        frame = sheet.copy()
        frame.paste(_map(scene, now, colour), (_MARGIN, _TOP))
        if pictures:
            pictures[count].thumbnail((_CHART, _PICTURE_HEIGHT))
            frame.paste(pictures[count], (_RIGHT, _TOP))
        _draw_readings(ImageDraw.Draw(frame), scene, now)
        frames.append(frame)
    # One palette for all frames keeps still parts still, and the file small.
    samples = Image.fromarray(np.concatenate([frames[0], frames[len(frames) // 2], frames[-1]]))
    palette = samples.quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    # The format counts in hundredths of a second, and browsers slow down a frame of less than two.
    lasts_ms = (10 * np.diff((100 * scene.trace.t[moments]).round())).clip(20, 60_000).tolist()
    file = io.BytesIO()
    first.save(
        file,
        "GIF",
        save_all=True,
        append_images=rest,
        duration=[*lasts_ms, _LAST_FRAME_MS] if rest else _LAST_FRAME_MS,
        loop=0,
        optimize=False,
    )
    return file.getvalue()


def _sheet(scene: Scene, colour: str) -> Image.Image:
    """What is the same in every frame."""
    sheet = Image.new("RGB", (_WIDTH, _HEIGHT), PAPER)
    draw = ImageDraw.Draw(sheet)
    draw.text((_MARGIN, 8), scene.title, INK, _font(15))
    draw.text((_MARGIN, 31), textwrap.shorten(scene.drive.verdict, 110), MUTED, _font(13))
    footer = _HEIGHT - 22
    draw.text(
        (_WIDTH - _MARGIN, footer), printable(f"Simulator: {scene.run.simulator}"), MUTED, _font(12), "ra"
    )
    keys = [(scene.path_label, colour), *(rival[:2] for rival in scene.rivals)]
    keys += [("driver's graph", GRAPH), ("planned path", PLAN)] * bool(scene.graph_and_plan)
    left = float(_MARGIN)
    for label, ink in keys:
        draw.text((left, footer), f"— {label}", ink, _font(12))
        left += draw.textlength(f"— {label}", _font(12)) + 16
    if scene.camera:
        note = textwrap.fill(printable(scene.camera_note), 58)
        draw.text((_RIGHT, _TOP + _PICTURE_HEIGHT + 3), note, MUTED, _font(11), spacing=1)
    for signal, (top, bottom) in zip(scene.signals, _chart_rows(scene), strict=True):
        draw.text(
            (_RIGHT, top - 18), signal.label + f" ({signal.hint})" * bool(signal.hint), MUTED, _font(12)
        )
        zero = bottom - (bottom - top) * float(signal.heights(np.zeros(1))[0])
        draw.line([(_RIGHT, zero), (_RIGHT + _CHART, zero)], GRID, 2)
        curve = np.column_stack([_across(scene), bottom - (bottom - top) * signal.heights()])
        draw.line(curve.ravel().tolist(), colour, 2)
    return sheet


def _draw_readings(draw: ImageDraw.ImageDraw, scene: Scene, now: int) -> None:
    x, edge = float(_across(scene)[now]), _WIDTH - _MARGIN
    draw.text((_MARGIN + 8, _TOP + 6), f"{scene.trace.t[now]:.1f} s", INK, _font(15))
    for signal, (top, bottom) in zip(scene.signals, _chart_rows(scene), strict=True):
        draw.line([(x, top), (x, bottom)], INK)
        draw.text(
            (edge, top - 19), f"{signal.values[now]:.{signal.digits}f}{signal.unit}", INK, _font(13), "ra"
        )


def _map(scene: Scene, now: int, colour: str) -> Image.Image:
    """The car's surroundings, with north up."""
    side, centre, road = _MAP * _FINE, scene.boxes[now].mean(axis=0), scene.road
    image = Image.new("RGB", (side, side), VERGE)
    draw = ImageDraw.Draw(image)

    def pixels(points: Points) -> list[float]:
        return (((points - centre) * (1, -1) / scene.view_m + 0.5) * side).ravel().tolist()

    for left, right, fill in lanes_of(road):
        draw.polygon(pixels(np.concatenate([left, right[::-1]])), fill)
        for edge in (left, right):
            draw.line(pixels(edge), MUTED, 2)
    if scene.graph_and_plan:
        nodes, plan = scene.graph_and_plan
        draw.line(pixels(nodes), GRAPH, 2)
        draw.line(pixels(plan), PLAN, 3)
        for node in nodes:
            draw.circle(pixels(node), 6, GRAPH)
    for rival in scene.rivals:
        draw.line(pixels(rival.path), rival.colour, 2)
        draw.polygon(pixels(rival.boxes[now]), rival.colour, INK)
    draw.line(pixels(np.column_stack([scene.trace.x, scene.trace.y])[: now + 1]), colour, 4)
    if scene.drive.exit is not None:
        draw.circle(pixels(scene.drive.exit), 4 * side / scene.view_m, outline=EXIT, width=3)
    draw.polygon(pixels(scene.boxes[now]), colour, INK)
    return image.reduce(_FINE)


def _chart_rows(scene: Scene) -> list[tuple[float, float]]:
    """The top and the bottom of each signal's chart."""
    start = _TOP + (_PICTURE_HEIGHT + 32 if scene.camera else 0)
    edges = np.linspace(start, _TOP + _MAP, len(scene.signals) + 1).tolist()
    return [(top + 22, bottom - 4) for top, bottom in pairwise(edges)]


def _across(scene: Scene) -> np.ndarray:
    times = scene.trace.t
    return _RIGHT + _CHART * (times - times[0]) / max(times[-1] - times[0], 1e-6)


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(findfont("DejaVu Sans"), size)
