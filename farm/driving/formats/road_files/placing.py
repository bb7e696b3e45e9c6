"""Moves roads that were drawn elsewhere, such as around the origin, onto the map."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace

from farm.core.wording import count_of
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.scenario.roads.builders import fit_into_map
from farm.driving.scenario.roads.validity import OUTSIDE_MAP, validate
from farm.driving.scenario.setup import Setup

log = logging.getLogger(__name__)


def place(entries: Sequence[RoadEntry], setups: Iterable[Setup]) -> list[RoadEntry]:
    """The roads, with those off their map shifted and turned onto it where they fit. Says how many."""
    rooms = ((setup.map_size, setup.lane_width_m) for setup in setups)
    places = {
        entry: fit_into_map(entry.points, *room)
        for entry, room in zip(entries, rooms, strict=False)
        if entry.points is not None
        and not entry.scenario
        and validate(entry.points, *room).reason == OUTSIDE_MAP
    }
    moved = {entry: replace(entry, points=points) for entry, points in places.items() if points is not None}
    too_large = f" {len(places) - len(moved)} fit in no direction; try a larger --map-size." * (
        len(moved) < len(places)
    )
    log.warning("Moved %s onto the map.%s", count_of(len(moved), "road"), too_large)
    return [moved.get(entry, entry) for entry in entries]
