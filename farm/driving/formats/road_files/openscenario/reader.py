"""The tests of a `.xosc` file: one, or with a variation file every combination that its constraints allow."""

import json
import logging
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from farm.core.errors import InputError, suggest
from farm.driving.formats.road_files.entry import NoRoads, Row
from farm.driving.formats.road_files.openscenario.entities import Cast, Entity
from farm.driving.formats.road_files.openscenario.motorway import Motorway
from farm.driving.formats.road_files.openscenario.nodes import Node
from farm.driving.formats.road_files.openscenario.parameters import BrokenConstraint, Scope, combinations
from farm.driving.formats.road_files.openscenario.storyboard import Storyboard, unwrapped
from farm.driving.scenario.families import Family
from farm.driving.scenario.script import THE_CAR, Participant, Scenario, Start, When
from farm.engine.campaign.checking import explained

_log = logging.getLogger(__name__)


def openscenario_rows(path: str) -> Iterator[Row]:
    """A row for each test."""
    root = Node.parse(Path(path), "OpenSCENARIO")
    if root.find("Catalog"):
        raise NoRoads(f"{path}: This is a catalog; give a scenario or a variation file.")
    if (variation := root.find("ParameterValueDistribution")) is None:
        yield Row(path, ScenarioFile(root).fields({}))
        return
    file = ScenarioFile(
        Node.parse(_beside(root, variation.one("ScenarioFile").text("filepath")), "OpenSCENARIO")
    )
    every, dropped = combinations(variation), 0
    root.ignore("FileHeader")
    root.require_all_read()
    for count, values in enumerate(every, 1):
        try:
            yield Row(f"{path}, combination {count}", file.fields(values))
        except BrokenConstraint:
            dropped += 1
    if dropped:
        _log.warning(
            "%s: Left out %d of the combinations, which break the scenario's constraints.", path, dropped
        )


def family_in(path: str) -> Family:
    """A scenario file with its declared parameters."""
    file = ScenarioFile(root := Node.parse(Path(path), "OpenSCENARIO"))
    if root.find("ParameterValueDistribution") or root.find("Catalog"):
        raise InputError(
            f"{path}: A family is a scenario file. The generator replay drives a variation file."
        )
    if file.fields({})["scenario"] is None:
        raise InputError(f"{path}: This is a bare road, and no family. The generator replay drives it.")
    defaults = dict(Scope.of(root, {}))
    for node in root.all("ParameterDeclarations/ParameterDeclaration"):
        if "$" in node.text("value"):  # It follows the others.
            defaults[node.text("name")] = None
    return Family(Path(path).name, lambda **values: file.fields(values)["scenario"], defaults, {})


class ScenarioFile:
    """A scenario with its catalogs and roads, which are read once however many tests it makes."""

    def __init__(self, root: Node) -> None:
        self._root, self._is_checked = root, False
        self._roads: dict[tuple[str, str | None], tuple[str, Motorway]] = {}

    def fields(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """A row's fields for some values of the parameters."""
        try:
            fields = self._fields(Scope.of(self._root, given))
        except ValidationError as error:
            raise explained(error, str(self._root.file), {}) from None
        if not self._is_checked:
            self._root.ignore("FileHeader", "CatalogLocations")
            self._root.require_all_read()
            self._is_checked = True
        return fields

    def _fields(self, scope: Scope) -> dict[str, Any]:
        cast, board = self._cast(scope), self._root.one("Storyboard")
        car = next(entity for entity in cast.values() if entity.name == THE_CAR)
        starts = [
            (cast.named(private), unwrapped(action))
            for private in board.one("Init/Actions").all("Private")
            for action in private.all("PrivateAction")
        ]
        handovers = [action for entity, action in starts if entity is car and "Controller" in action.tag]
        # The others' places are often relative to the car's, wherever in the file that stands.
        for entity, action in sorted(starts, key=lambda start: start[0] is not car):
            if action not in handovers:
                cast.start(entity, action)
        story = Storyboard(board, cast)
        for action in handovers:
            story.hand_over(action, When())
        placed = {name: self._placed(name, entity, cast) for name, entity in cast.items()}
        start = next(placed[name] for name in cast if cast[name] is car)
        if start.pop("heading_deg") or start.pop("kind") in ("pedestrian", "obstacle"):
            raise board.refusal("A car under test that is no vehicle, or starts across its lane,")
        others = tuple(
            Participant(
                name=one.name,
                turns=one.own.get("turns") != "false",
                manoeuvres=tuple(one.manoeuvres),
                **placed[name],
            )
            for name, one in cast.items()
            if one is not car
        )
        own = _own_fields(car, board)
        script = {"car": Start(takes_over_s=story.takes_over_s, **start), "others": others, "end": story.end}
        script = {} if own["test"] != "scenario" else script | {"duration_s": story.duration_s}
        checked = Scenario(
            road=(), conditions=own["conditions"], parameters=own["parameters"] or dict(scope), **script
        )
        # The road is shared, since a variation file has thousands of tests on it.
        scenario = cast.road.empty.replacing(
            **{name: getattr(checked, name) for name in checked.model_fields_set - {"road"}}
        )
        return own["setup"] | {
            "road_points": cast.road.points,
            "scenario": None if own["test"] == "road" else scenario,
        }

    def _placed(self, name: str, entity: Entity, cast: Cast) -> dict[str, Any]:
        if (place := entity.place) is None:
            raise self._root.one("Storyboard/Init").error(f"'{name:.60}' is given no position.")
        lane = cast.road.lane_at(cast.road.lefts_m[place.lane])
        return entity.body | {
            "lane": lane,
            "along_m": place.along_m,
            "offset_m": round(place.left_m - cast.road.empty.left_m(lane), 10),
            "speed_kmh": round(3.6 * entity.speed_mps, 10),
            "heading_deg": place.heading_deg or 0.0,
        }

    def _cast(self, scope: Scope) -> Cast:
        cast, entities = Cast(*self._road(scope), scope), self._root.one("Entities")
        objects = entities.all("ScenarioObject")
        cars = [
            node for node in objects if node.find("ObjectController") or node.text("name").lower() == "ego"
        ]
        if len(cars) > 1 or not objects:
            raise (cars or [entities])[-1].refusal("Any number of cars under test but one")
        car = (cars or objects)[0]
        for node in objects:
            node.ignore("ObjectController")
            if (name := node.text("name")) in cast:
                raise node.error(f"The name '{name:.60}' is taken.")
            body = next((child for child in node.all() if child.tag != "ObjectController"), node)
            ours = THE_CAR if node is car else f"other {name}" if name == THE_CAR else name
            body, own = self._entry(body, scope) if body.tag == "CatalogReference" else (body, scope)
            cast[name] = Entity.of(ours, body, own)
            body.require_all_read()  # Also in a catalog.
        return cast

    def _entry(self, reference: Node, scope: Scope) -> tuple[Node, Scope]:
        key = f"{scope.value(reference, 'catalogName')}/{scope.value(reference, 'entryName')}"
        if key not in self._catalogs:
            raise reference.error(f"No catalog has {key:.80}. {suggest(key, self._catalogs)}")
        assigned = reference.all("ParameterAssignments/ParameterAssignment")
        given = {node.text("parameterRef").lstrip("$"): scope.value(node, "value") for node in assigned}
        return self._catalogs[key], Scope.of(self._catalogs[key], given)

    @cached_property
    def _catalogs(self) -> dict[str, Node]:
        folders = {
            _beside(self._root, node.text("path")) for node in self._root.all("CatalogLocations/*/Directory")
        }
        files = sorted(file for folder in folders for file in folder.glob("*.[xX][oO][sS][cC]"))
        catalogs = [catalog for file in files for catalog in Node.parse(file, "OpenSCENARIO").all("Catalog")]
        return {
            f"{catalog.text('name')}/{entry.text('name')}": entry
            for catalog in catalogs
            for entry in catalog.all()
        }

    def _road(self, scope: Scope) -> tuple[str, Motorway]:
        network = self._root.one("RoadNetwork")
        network.ignore("SceneGraphFile")
        file = str(scope.value(network.one("LogicFile"), "filepath"))
        named = next((one.get("roadId") for one in self._root.element.iterfind(".//*[@roadId]")), None)
        wanted = str(scope.get(named[1:], named)) if named and named.startswith("$") else named
        if (file, wanted) not in self._roads:
            root = Node.parse(_beside(self._root, file), "OpenDRIVE")
            roads = [road for road in root.all("road") if wanted in (None, road.text("id"))]
            if len(roads) != 1:
                raise root.error(
                    f"The scenario needs one road{f' with the id {wanted:.20}' if wanted else ''}."
                )
            self._roads[file, wanted] = roads[0].text("id"), Motorway.of(roads[0])
        return self._roads[file, wanted]


def _own_fields(car: Entity, board: Node) -> dict[str, Any]:
    """What an export keeps beside the standard's: the setup, conditions, parameters and kind of test."""
    try:
        mappings = {
            name: dict(json.loads(car.own.get(name, "{}"))) for name in ("setup", "conditions", "parameters")
        }
    except (ValueError, TypeError, RecursionError):
        raise board.error("The properties that the farm gave the car are damaged.") from None
    return mappings | {"test": car.own.get("test", "scenario")}


def _beside(root: Node, path: str) -> Path:
    return root.file.parent / path.replace("\\", "/")
