"""A safety map in a page, with a slider for each parameter that it doesn't show."""

import json
from html import escape
from pathlib import Path

from farm.driving.analysis.regions.boundary import KERNEL
from farm.driving.analysis.regions.safety_map import BEYOND, SafetyMap
from farm.driving.report.maps.figure import NEAR, colours_of
from farm.engine.report.cases import Widget


def explorer(title: str, known: SafetyMap) -> Widget:
    """`explorer.js` judges each place as `SafetyMap.judge` does."""
    data = {
        "axes": [axis._asdict() for axis in known.axes],
        "shown": known.ranked[:2],
        "through": known.centre.tolist(),
        "samples": [
            {"points": sample.points.round(3).tolist(), "failed": sample.has_failed.astype(int).tolist()}
            for sample in known.samples
        ],
        "boundaries": [
            {name: getattr(one, name).tolist() for name in ("stretch", "supports", "weights")}
            | {"bias": one.bias}
            for one in known.boundaries
        ],
        "verdicts": known.verdicts,
        "colours": colours_of(known),
        "radius": known.radius,
        "kernel": KERNEL,
        "beyond": BEYOND,
        "near": NEAR,
    }
    text = escape(json.dumps(data, separators=(",", ":")))
    script, style = (Path(__file__).with_suffix(ending).read_text("utf-8") for ending in (".js", ".css"))
    return Widget(title, f'<div class="explorer" data-map="{text}"></div>', script, style, folded=True)
