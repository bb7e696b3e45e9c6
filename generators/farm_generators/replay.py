"""Drives roads that already exist."""

from os import PathLike
from typing import Any

import farm

_BATCH = 128


def search(run: farm.Run, path: str, place: bool = False) -> None:
    """The roads and scenarios of a file or folder, in order. Ends with the last road or with the budget.

    With `place`, a road that is off the map is moved onto it, if it fits.
    """
    if not isinstance(path, str | PathLike):
        raise farm.InputError(f"The parameter path is {path!r}; name a file or folder of roads.")
    roads = [entry.test for entry in farm.read_roads(path)]
    if place:
        roads = [_placed(run, road) for road in roads]
    for first in range(0, len(roads), _BATCH):
        run.execute_many(roads[first : first + _BATCH])


def _placed(run: farm.Run, road: Any) -> Any:
    if "map boundaries" not in run.validate(road).reason:
        return road
    moved = farm.fit_into_map(road, run.setup.map_size, run.setup.lane_width_m)
    return road if moved is None else moved
