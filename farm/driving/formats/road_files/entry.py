"""One road of a file, with whatever the file says about its test."""

import json
import logging
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from farm.core.errors import InputError
from farm.driving.formats.road_files.values import finite, parse_list, points_of, truth
from farm.driving.scenario.packing import Test, unpack_test
from farm.driving.scenario.roads.points import Points, unpack_points
from farm.driving.scenario.script import Scenario
from farm.engine.campaign.checking import checked

log = logging.getLogger(__name__)

TEST_KEY = ("tool", "setup", "repetition", "index")

_OUTCOMES = {
    **dict.fromkeys(("pass", "passed", "safe", "success"), "pass"),
    **dict.fromkeys(("fail", "failed", "unsafe", "failure"), "fail"),
    "invalid": "invalid",
    "error": "error",
}
_NO_OUTCOME = {"", "none", "null", "nan", "na", "n/a", "-", "not_executed", "not executed", "undefined"}
_OWN_FIELDS = {"id", "road_points", "outcome", "duration_s", "max_oob", "scenario", "parameters"}


class NoRoads(InputError):
    """The file is readable, but it is about something else."""


@dataclass(frozen=True, eq=False)
class RoadEntry:
    """One road of a file, with what the file records about its test.

    `points` is an (n, 2) array, or None where the file has something else in their place.
    `outcome` is `pass`, `fail`, `invalid`, `error`, or None if the file records none. `extra` has the
    other single values, such as `group`, `reason` and `speed_limit_kmh`, under lower-case names.
    `scenario` is there if the test is more than a bare road.
    """

    id: str
    points: Points | None
    outcome: str | None = None
    duration_s: float | None = None
    max_oob: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    scenario: Scenario | None = None
    # Why its parameters make no scenario.
    refusal: str = ""

    @classmethod
    def of_packed(cls, name: str, packed: bytes) -> "RoadEntry":
        """The entry of a test as it travels."""
        try:
            test = unpack_test(packed)
        except InputError as error:
            parameters = json.loads(packed).get("parameters", {})
            return cls(name, None, extra={"parameters": parameters}, refusal=str(error))
        return cls(name, unpack_points(packed), scenario=test if isinstance(test, Scenario) else None)

    @property
    def test(self) -> Test | None:
        """What `run.execute` takes."""
        return self.scenario or self.points


class Row(NamedTuple):
    """What every format's reader yields: a road's fields under our names, and where in the file they are."""

    place: str
    fields: dict[str, Any]


def entry_of(row: Row, default_id: str) -> RoadEntry:
    """Make sense of a row's fields."""
    fields = row.fields
    extra = {
        name: None if isinstance(value, float) and math.isnan(value) else value
        for name, value in fields.items()
        if name not in _OWN_FIELDS and isinstance(value, str | int | float | None)
    }
    # The old pipeline's column is the last OBE's maximum: 0 says nothing about a test without one.
    max_oob = (
        finite(fields["max_oob"]) if "max_oob" in fields else finite(fields.get("max_oob_percentage")) or None
    )
    points, duration_s = points_of(fields["road_points"]), finite(fields.get("duration_s"))
    scenario, refusal = _scenario(row)
    return RoadEntry(
        _id(fields) or default_id, points, _outcome(row), duration_s, max_oob, extra, scenario, refusal
    )


def _scenario(row: Row) -> tuple[Scenario | None, str]:
    """Other tools' files may have a column of that name too, which holds no object."""
    given = row.fields.get("scenario")
    if isinstance(given, str) and given.startswith("{"):
        given = parse_list(given)
    if isinstance(given, dict) and "invalid" in given:
        return None, str(given["invalid"])
    is_ours = isinstance(given, Scenario) or (isinstance(given, dict) and "road" in given)
    return checked(Scenario, given, row.place) if is_ours else None, ""


def _id(fields: dict[str, Any]) -> str:
    given = fields.get("id")
    if isinstance(given, dict) and len(given) == 1:  # MongoDB's {"$oid": ...}
        (given,) = given.values()
    if given is None and all(name in fields for name in TEST_KEY):
        return "/".join(str(fields[name]) for name in TEST_KEY)
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    # JSON can spell half a surrogate pair, which nothing can print or store.
    return "" if given is None else str(given).strip().encode(errors="replace").decode()


def _outcome(row: Row) -> str | None:
    word = str(row.fields.get("outcome")).strip(" .\t\xa0").lower()
    if word in _OUTCOMES:
        return _OUTCOMES[word]
    if word not in _NO_OUTCOME:
        log.warning(
            "%s: The outcome %.40r is not pass, fail, invalid or error; ignoring it.", row.place, word
        )
    if truth(row.fields.get("is_valid")) is False:
        return "invalid"
    failed = truth(row.fields.get("has_failed"))
    return None if failed is None else "fail" if failed else "pass"
