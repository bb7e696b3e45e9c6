"""A command's `--out` folder, and the campaigns that it runs there."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from farm.core.errors import FarmError, InputError
from farm.driving.agents.naming import BUILT_IN
from farm.driving.before_start import check_campaign
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.loading import load_campaign
from farm.driving.oracle.records import TestRecord
from farm.driving.results.folder import ResultsFolder
from farm.driving.results.writer import ResultsWriter
from farm.driving.scenario.packing import Test, as_fields
from farm.driving.scenario.setup import IDM, Setup
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.identity import differences
from farm.engine.campaign.runs import RunKey
from farm.engine.planning.plan import Plan
from farm.engine.planning.resuming import mend, plan_resume
from farm.engine.results.layout import MANIFEST, QUESTION, SUPERSEDED
from farm.engine.results.manifest import Manifest, new_manifest, write_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import Store, absolute
from farm.engine.results.writer import require_empty, require_writable
from farm.engine.track import find_track

_log = logging.getLogger(__name__)

REPLAY = "replay"
# An identity has these where a user's code runs, which may also read what no identity holds.
_USERS_CODE = ("agent's data", "simulator's data", "scenario's files")

CarryOut = Callable[[Plan], None]
"""Runs a plan to its end, or raises."""


class Conditions(NamedTuple):
    """What a road is driven under."""

    setup: Setup
    simulator: SimulatorSpec

    @property
    def is_repeatable(self) -> bool:
        """Whether one drive of a road tells what every other would. Of a user's agent that isn't known."""
        return "repeatable" in self.simulator.abilities() and self.setup.agent in (None, *BUILT_IN)


class Workspace:
    """The folder in which one question is answered. It refuses the drives of any other.

    The question is the command, what decides the drives under `conditions`, and whatever else was `asked`.
    Without `out` the folder is named after it. Bad input raises before anything is written.
    `answer` is the file that a finished command leaves. After that, a user's code drives afresh.
    """

    def __init__(
        self,
        out: Path | None,
        command: str,
        conditions: Mapping[str, Conditions],
        asked: Mapping[str, Any],
        carry_out: CarryOut,
        answer: str | None = None,
    ) -> None:
        self.command, self._carry_out = command, carry_out
        self.conditions = {
            name: Conditions(setup.pinned(), spec) for name, (setup, spec) in conditions.items()
        }
        question = {"command": command, "setups": {}, **asked}
        if conditions:
            trial = self.campaign({"trial": "random"}, list(conditions), tests=1)
            check_campaign(trial)
            question["setups"] = trial.identities()
        question = json.loads(json.dumps(question))
        self.path = out or Path("results", f"{command}-{digest([json.dumps(question).encode()])[:10]}")
        self._store = Store(self.path)
        if not self._store.exists(QUESTION):
            require_empty(self._store)
            require_writable(self._store)
            self._store.write(QUESTION, json.dumps(question, indent=1).encode())
            return
        self._require_same(question)
        runs_users_code = any(part in one for one in question["setups"].values() for part in _USERS_CODE)
        if answer and runs_users_code and self._store.exists(answer):
            self._set_aside(answer)
        else:
            _log.warning(
                "%s: carrying on from the drives stored here. Another --out starts afresh.", self.path
            )

    def write(self, name: str, content: bytes) -> Path:
        """Create or replace one of the folder's files."""
        self._store.write(name, content)
        return self.path / name

    def write_roads(self, name: str, roads: Iterable[tuple[str, Test]], more: dict[str, Any]) -> Path:
        """Store roads with their ids and `more` fields, as a file that every command reads."""
        lines = (json.dumps({"id": key} | as_fields(road) | more) + "\n" for key, road in roads)
        return self.write(name, "".join(lines).encode())

    def campaign(self, tools: dict[str, Any], setups: Sequence[str], tests: int, times: int = 1) -> Campaign:
        """A campaign under some of the conditions, with `times` runs of up to `tests` tests each."""
        simulator = self.conditions[setups[0]].simulator
        budget = {"budget": f"{tests} tests", "generation_budget": "1h", "repetitions": times}
        entries = {}
        for name in setups:
            setup, own = self.conditions[name]
            if setup.scenario and (setup.noise_m or setup.delay_s):
                setup = setup.replacing(agent=setup.agent or IDM)
            # Stored scenarios are whole, and are driven as they are.
            entries[name] = setup.model_dump(mode="json", exclude={"scenario", "parameters"}) | budget
            entries[name]["simulator"] = None if own == simulator else own
        return load_campaign(
            {"name": self.command, "simulator": simulator, "tools": tools, "setups": entries}
        )

    def replay(
        self, name: str, roads: Sequence[Test], setups: Sequence[str], times: int = 1
    ) -> ResultsFolder:
        """Drive roads under each of some setups, into the subfolder `name`, or for "" the folder."""
        numbered = ((str(number), road) for number, road in enumerate(roads, 1))
        file = self.write_roads(f"roads/{name or 'all'}.jsonl", numbered, {})
        return self.run(name, self.campaign(replay_of(file), setups, len(roads), times))

    def run(self, name: str, campaign: Campaign) -> ResultsFolder:
        """Run or finish a campaign in a subfolder. Raises `FarmError` unless every run is then done."""
        location = absolute(self.path / name)
        if not Store(location).exists(MANIFEST):
            track = find_track()
            manifest = new_manifest(campaign, sources=track.check(campaign))
            write_manifest(Store(location), manifest | {"shard": None, "identities": campaign.identities()})
        folder = ResultsFolder.open(location)
        plan, _ = plan_resume(folder, campaign, [])
        mend(folder, plan)
        broken = [key for key, end in folder.final_endings().items() if end.status != "done"]
        if broken or plan.finished_tools != campaign.tools.keys():
            self._carry_out(replace(plan, redo=broken, finished_tools=frozenset()))
        folder = ResultsFolder.open(location)
        endings = folder.endings()
        for key in folder.runs():
            if (end := endings.get(key)) is None or end.status != "done":
                cause = (end.error or end.status).strip().rpartition("\n")[2] if end else "it was interrupted"
                raise FarmError(f"{folder.store}: the drives of '{key.setup}' did not finish: {cause}")
        return folder

    def publish(
        self, manifest: Manifest, runs: Iterable[tuple[RunKey, Iterable[TestRecord], RunRecord | None]]
    ) -> ResultsFolder:
        """Make the folder itself a results folder of these runs. Tests that it already has are skipped."""
        if not self._store.exists(MANIFEST):
            write_manifest(self._store, manifest)
        folder = ResultsFolder.open(self.path)
        ended = folder.endings()
        with ResultsWriter(self.path, folder.manifest) as writer:
            for key, records, ending in runs:
                if key in ended:
                    continue
                for record in records:
                    if record.number > writer.run(key).steps:
                        writer.add(key, record)
                if ending:
                    writer.end_run(key, ending)
        return ResultsFolder.open(self.path)

    def _set_aside(self, answer: str) -> None:
        """The answer goes last, so that no later command carries on from half of its drives."""
        require_writable(self._store)
        place = next(name for n in count(1) if not self._store.exists(name := f"{SUPERSEDED}/answer-{n}"))
        for name in (*set(self._store.names_beginning("")) - {QUESTION, SUPERSEDED, answer}, answer):
            self._store.move(name, f"{place}/{name}")
        _log.warning("%s: driving afresh. The last results are now in %s.", self.path, place)

    def _require_same(self, question: dict[str, Any]) -> None:
        try:
            stored = dict(json.loads(self._store.read(QUESTION)))
        except (ValueError, TypeError):
            raise InputError(f"{self.path / QUESTION}: the file is damaged. Choose another --out.") from None
        for part, value in question.items():
            if not _agree(part, stored.get(part), value):
                what = "the agents, simulator or setups" if part == "setups" else f"the {part}"
                raise InputError(
                    f"{self.path}: this already exists, and holds drives that differ from these in {what}. "
                    "Choose another --out, or remove the folder."
                )


def _agree(part: str, stored: Any, asked: Any) -> bool:
    """Setups go by their identities, to which a later release may have added parts."""
    if part == "setups" and isinstance(stored, dict) and stored.keys() == asked.keys():
        return not any(differences(stored[name], asked[name]) for name in asked)
    return bool(stored == asked)


def replay_of(file: Path) -> dict[str, Any]:
    """The `tools:` of a campaign that drives a file's roads."""
    return {REPLAY: {"generator": "replay", "params": {"path": str(file.resolve())}}}


def digest(parts: Iterable[bytes]) -> str:
    """A short stand-in for much data, such as a suite's roads."""
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()
