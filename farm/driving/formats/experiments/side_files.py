"""What a folder and its tests say about their run: tool, setup and simulator."""

import json
import logging
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from farm.core.errors import InputError
from farm.core.text import read_text
from farm.driving.campaign.campaign import Campaign
from farm.driving.formats.road_files.conditions import CONDITIONS, RUN_FILE, only_row, speed_limit_of_2021
from farm.driving.formats.road_files.entry import Row
from farm.driving.formats.road_files.json_values import json_values
from farm.driving.formats.road_files.pipeline import records_of
from farm.driving.formats.road_files.values import finite
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.checking import checked
from farm.engine.campaign.runs import RunKey
from farm.engine.results.runs import RunRecord

log = logging.getLogger(__name__)

DETAILS_FILE = "oob_details.json"
SIDE_FILES = (RUN_FILE, DETAILS_FILE, "generation_stats.csv", "oob_stats.csv")

_PIPELINE_TOLERANCE = 0.95
_RUN_FOLDER = re.compile(r"(.+)_([^_]+)_\d{9,}(?:\.\d+)?")
_SAYS_NOTHING = re.compile(
    r"results?|tests?|simulations|\w+_executor|sim_[\d-]+|(?:run|rep)?[-_ ]?\d*", re.IGNORECASE
)


class ExportedRun(BaseModel):
    """`farm_run.json`: the run's place in the plan, and the campaign with only its tool and setup."""

    key: RunKey
    position: int
    simulator: str
    campaign: Campaign
    ending: RunRecord | None


@dataclass
class SideFiles:
    """The side files of one folder. A damaged one is named and passed over."""

    folder: Path
    description: dict[str, Any] = field(default_factory=dict)
    statistics: dict[str, Any] = field(default_factory=dict)
    oob_statistics: dict[str, Any] = field(default_factory=dict)
    details: list[dict[str, Any]] = field(default_factory=list)
    own: ExportedRun | None = None

    @classmethod
    def read(cls, folder: Path) -> "SideFiles":
        """Read whichever side files the folder has."""
        context = cls(folder)
        for name, attribute, reader in (
            ("experiment_description.csv", "description", only_row),
            ("generation_stats.csv", "statistics", only_row),
            ("oob_stats.csv", "oob_statistics", only_row),
            (DETAILS_FILE, "details", _details),
            (RUN_FILE, "own", _own_run),
        ):
            try:
                if (folder / name).is_file():
                    setattr(context, attribute, reader(folder / name))
            except InputError as error:
                log.warning("Skipped %s", error)
        return context

    def tool(self, fields: dict[str, Any], file: Path | None) -> tuple[str, str]:
        """The tool's name, and a longer one that tells it from a namesake. `file` is one with many tests."""
        module, name = (self.description.get(key) for key in ("module_name", "class_name"))
        if not name and (match := _RUN_FOLDER.fullmatch(self.folder.resolve().name)):
            module, name = match.groups()
        if name:
            return str(name), f"{module}.{name}" if module else str(name)
        name = fields.get("tool") or fields.get("source") or ("frenetic" if "kappas" in fields else None)
        places = [*([file.stem] if file else []), *reversed(self.folder.resolve().parts[1:])]
        name = name or next((place for place in places if not _SAYS_NOTHING.fullmatch(place)), "imported")
        return str(name), str(name)

    def settings(self, fields: dict[str, Any]) -> str:
        """The fields of `Setup` that the files record, as JSON, which can be compared and cached."""
        given = fields | self.description
        known: dict[str, Any] = {name: finite(given[name]) for name in CONDITIONS if name in given}
        known = {
            name: value for name, value in known.items() if value is not None or name == "speed_limit_kmh"
        }
        known |= speed_limit_of_2021(self.statistics)
        if seconds := finite(self.description.get("time_budget")):
            known["budget"] = f"{seconds:.0f}s wall"
        elif seconds := finite(self.description.get("execution_budget")):
            known |= {"budget": f"{seconds:.0f}s", "test_charge_s": 0, "invalid_charge_s": 0}
        if self.description.get("executor") == "dave2":
            known["agent"] = "dave2"
        return _acceptable(json.dumps(known), str(self.folder))

    def simulator(self, row: Row | None) -> str | None:
        """What drove the test, where the files say or show it."""
        fields = row.fields if row else {}
        if stated := self.description.get("executor") or fields.get("simulator"):
            return "beamng" if stated == "dave2" else str(stated)
        if records := records_of(fields):
            # The old mock invents a verdict and one record of a car that never moves.
            return "beamng" if len(records) > 1 or "_executor" in str(fields.get("reason")) else "mock"
        if "kappas" in fields and (top_speed := finite(fields.get("max_vel_kmh"))) is not None:
            return "beamng" if top_speed != finite(fields.get("min_vel_kmh")) else "mock"
        # Only SDC-Scissor, which has no other simulator, writes this field.
        return "beamng" if "predicted_test_outcome" in fields else None


@lru_cache(maxsize=256)
def setup_of(settings: str) -> Setup:
    """A setup with the recorded settings, and the old pipeline's defaults for the rest."""
    return Setup.model_validate({"oob_tolerance": _PIPELINE_TOLERANCE} | json.loads(settings))


@lru_cache(maxsize=256)
def _acceptable(settings: str, where: str) -> str:
    known = json.loads(settings)
    for name, value in list(known.items()):
        try:
            Setup.model_validate({name: value})
        except ValidationError:
            log.warning("%s: A setup can't have a %s of %s; using the default.", where, name, known.pop(name))
    return json.dumps(known)


def _only_value(path: Path) -> Any:
    return next((value for _, value in json_values(read_text(path), str(path))), None)


def _details(path: Path) -> list[dict[str, Any]]:
    details = _only_value(path)
    if not isinstance(details, list) or not all(isinstance(detail, dict) for detail in details):
        raise InputError(f"{path}: Expected a list of objects.")
    return details


def _own_run(path: Path) -> ExportedRun:
    own = checked(ExportedRun, _only_value(path), str(path))
    if own.key.tool not in own.campaign.tools or own.key.setup not in own.campaign.setups:
        raise InputError(f"{path}: The campaign lacks the run's tool or setup.")
    return own
