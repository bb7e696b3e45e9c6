"""Roads as OpenDRIVE 1.6. The reference line is the spline itself: a `paramPoly3` between each two points."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np
from scipy.interpolate import CubicSpline

from farm.driving.formats.road_files.opendrive.plan_view import OVERSHOOT
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.roads.spline import MIN_STEPS, chord_positions

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(24)


def opendrive(
    road: Road,
    name: str,
    speed_limit_kmh: float | None,
    notes: dict[str, Any],
    lanes: tuple[int, int] = (1, 1),
    median_m: float = 0.0,
) -> bytes:
    """One road, with `lanes` on its left and right.

    `notes` are the header's user data, named as in SensoDat.
    """
    root = Element("OpenDRIVE")
    header = _add(root, "header", revMajor=1, revMinor=6, name=name, vendor="SDC Farm")
    user_data = _add(header, "userData", code="sdc-farm:test")
    for tag, attributes in notes.items():
        _add(user_data, tag, **attributes)
    element = _add(root, "road", name=name, id=1, junction=-1, rule="RHT")
    _add(element, "link")
    _add(_add(element, "type", s=0, type="rural"), "speed", max=speed_limit_kmh or "no limit", unit="km/h")
    element.set("length", repr(_add_plan_view(element, road)))
    section = _add(_add(element, "lanes"), "laneSection", s=0)
    inner = [("median", median_m / 2)] * (median_m > 0)
    left, right = ([*inner, *[("driving", road.lane_width_m)] * count] for count in lanes)
    for side, sign, strips in (("left", 1, left), ("center", 0, [("none", 0.0)]), ("right", -1, right)):
        parent = _add(section, side) if strips else section
        for number, (kind, width_m) in sorted(enumerate(strips, 1), key=lambda strip: -sign * strip[0]):
            lane = _add(parent, "lane", id=sign * number, type=kind, level="false")
            if sign:
                _add(lane, "link")
                _add(lane, "width", sOffset=0, a=width_m, b=0, c=0, d=0)
            mark = "broken" if kind == "driving" and number < len(strips) else "solid"
            colour = "white" if sign else "yellow"
            _add(lane, "roadMark", sOffset=0, type=mark, weight="standard", color=colour, width=0.12)
    # The schema allows no user data beside a piece's shape, so the road carries the mark.
    if len(element.findall("planView/geometry")) == len(road.points):
        _add(element, "userData", code=OVERSHOOT)
    indent(root)
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True))


def _add_plan_view(parent: Element, road: Road) -> float:
    plan_view, s = _add(parent, "planView"), 0.0
    for start, *terms in _cubics(road):
        heading = float(np.angle(terms[0]))
        b, c, d = (complex(term * np.exp(-1j * heading)) for term in terms)
        length = float(np.abs(np.polyval([3 * d, 2 * c, b], (_NODES + 1) / 2)) @ _WEIGHTS / 2)
        geometry = _add(plan_view, "geometry", s=s, x=start.real, y=start.imag, hdg=heading, length=length)
        u, v = (
            {"aU": 0, "bU": b.real, "cU": c.real, "dU": d.real},
            {"aV": 0, "bV": 0, "cV": c.imag, "dV": d.imag},
        )
        _add(geometry, "paramPoly3", **u, **v, pRange="normalized")
        s += length
    return s


def _cubics(road: Road) -> Iterator[list[complex]]:
    """Each piece's coefficients of x + iy, from the constant up, for a parameter from 0 to 1."""
    positions = chord_positions(road.points)
    points, knots = road.points[:, 0] + 1j * road.points[:, 1], (positions / positions[-1]).tolist()
    spline = CubicSpline(knots, points)
    steps = max(MIN_STEPS, int(positions[-1]))
    if len(road.spine) > steps + 1:
        knots.append(1 + 1 / steps)
    for point, (start, end) in zip(points, pairwise(knots), strict=False):
        terms = (
            spline(start, order) * (end - start) ** order / scale for order, scale in ((1, 1), (2, 2), (3, 6))
        )
        yield [complex(point), *map(complex, terms)]


def _add(parent: Element, tag: str, **attributes: Any) -> Element:
    return SubElement(
        parent, tag, {name: _NOT_XML.sub("?", str(value)) for name, value in attributes.items()}
    )
