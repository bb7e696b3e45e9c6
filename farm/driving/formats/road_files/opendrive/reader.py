"""Roads from OpenDRIVE files, with the verdict and setup that SensoDat keeps in the header."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from farm.core.errors import InputError
from farm.driving.formats.road_files.conditions import RECORDED
from farm.driving.formats.road_files.entry import NoRoads, Row
from farm.driving.formats.road_files.opendrive.plan_view import road_points
from farm.driving.formats.road_files.point_layouts import heights_vary
from farm.driving.formats.road_files.values import finite, named


def opendrive_rows(text: str, where: str) -> Iterator[Row]:
    """Each `road` element, where it lies: junctions and links between roads are not followed."""
    try:
        root = fromstring(text.lstrip())
    except ParseError as error:
        line = error.position[0] + text[: len(text) - len(text.lstrip())].count("\n")
        raise InputError(
            f"{where}, line {line}: This is not valid XML ({str(error).partition(':')[0]})."
        ) from None
    except DefusedXmlException:
        raise InputError(f"{where}: The XML declares entities, which OpenDRIVE has no use for.") from None
    if root.tag.rpartition("}")[2].lower() != "opendrive":
        raise NoRoads(f"{where}: This XML is not OpenDRIVE: its root is <{root.tag:.60}>.")
    roads = root.findall("{*}road")
    header = _header(root) if len(roads) == 1 else {}
    for count, road in enumerate(roads, 1):
        place = f"{where}, road {road.get('id', count)}"
        fields = {"id": road.get("id")} if len(roads) > 1 else {}
        points = road_points(road, place)
        fields |= {"road_points": points, "heights_vary": _climbs(road)}
        yield Row(place, _lane_width(road) | _speed_limit(road) | fields | header)


def _header(root: Element) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for test in root.iterfind("{*}header//{*}sdc_test_info"):
        fields |= named(test.attrib)
    for setup in root.iterfind("{*}header//{*}run_config"):
        names = {"rf": "aggression", "oob": "oob_tolerance", "max_speed": "speed_limit_kmh"}
        fields |= {name: finite(value) or value for name, value in setup.items() if name in RECORDED}
        fields |= {
            ours: finite(setup.get(theirs)) for theirs, ours in names.items() if theirs in setup.attrib
        }
    return fields


def _climbs(road: Element) -> bool:
    pieces = road.findall("{*}elevationProfile/{*}elevation")
    has_slope = any(abs(finite(piece.get(name)) or 0) > 1e-6 for piece in pieces for name in "bcd")
    return has_slope or heights_vary(piece.get("a") for piece in pieces)


def _lane_width(road: Element) -> dict[str, Any]:
    """That of the innermost driving lane: a border, a shoulder or a median may come first."""
    lanes = road.findall("{*}lanes/{*}laneSection/{*}right/{*}lane[@type='driving']")
    innermost = max(lanes, key=lambda lane: finite(lane.get("id")) or 0, default=None)
    width = None if innermost is None else innermost.find("{*}width")
    return {} if width is None else {"lane_width_m": finite(width.get("a"))}


def _speed_limit(road: Element) -> dict[str, Any]:
    speed = road.find("{*}type/{*}speed")
    if speed is None or not (most := finite(speed.get("max"))):
        return {}
    return {"speed_limit_kmh": most * {"km/h": 1, "mph": 1.609344}.get(speed.get("unit", ""), 3.6)}
