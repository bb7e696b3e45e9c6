"""Other tools' runs, named and written as a results folder."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.tool import Tool
from farm.driving.formats.experiments.gathering import FoundRun, gather
from farm.driving.formats.experiments.side_files import setup_of
from farm.driving.results.writer import ResultsWriter
from farm.driving.scenario.setup import Setup
from farm.engine.campaign.checking import checked
from farm.engine.campaign.runs import RunKey
from farm.engine.results.manifest import Manifest, new_manifest
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import Store
from farm.engine.results.writer import require_empty

ORIGINS_FILE = "imported.jsonl"
UNKNOWN = "unknown"

_SETTING_NAMES = {
    "map_size": "map {:g}",
    "lane_width_m": "lane {:g}",
    "oob_tolerance": "tolerance {:g}",
    "speed_limit_kmh": "{:g} km/h",
    "aggression": "aggression {:g}",
    "agent": "{}",
    "budget": "{}",
}


def import_runs(
    paths: list[str], out: str, tool: str | None = None, simulator: str | None = None
) -> Manifest:
    """Fill a new results folder. `tool` names every run, and `simulator` is for files that name none."""
    require_empty(Store(out))
    found, counted = gather(paths)
    runs = sorted(found, key=lambda run: run.own.position if run.own else -1)
    if not runs:
        raise InputError(f"{', '.join(paths)}: There are no readable tests to import.")
    labels = _labels(runs, simulator)
    plan = _Plan(runs, tool, len(set(labels)) > 1)
    keys = [plan.add(run, label) for run, label in zip(runs, labels, strict=True)]
    manifest = new_manifest(plan.campaign(labels), keys, simulator=" + ".join(sorted(set(labels))))
    manifest["imported"] = [
        key._asdict() | {"source": str(run.source), "simulator": label, "recorded": _recorded(run)}
        for key, run, label in zip(keys, runs, labels, strict=True)
    ]
    manifest["counted_only"] = [run._asdict() for run in counted]
    with ResultsWriter(out, manifest) as writer:
        for key, run, label in zip(keys, runs, labels, strict=True):
            writer.folder.simulator = label  # Each row names the simulator of its own run.
            _write_run(writer, key, run)
        origins = (
            json.dumps(
                key._asdict() | {"index": index, "file": test.file, "id": test.id, "reason": test.reason}
            )
            + "\n"
            for key, run in zip(keys, runs, strict=True)
            for index, test in enumerate(run.tests, 1)
        )
        writer.folder.write_bytes(ORIGINS_FILE, "".join(origins).encode())
    return manifest


def _labels(runs: list[FoundRun], stated: str | None) -> list[str]:
    """Each run's simulator. A run in which nothing was driven has no say, and goes with the others."""
    labels = [run.own.simulator if run.own else " + ".join(sorted(run.simulators)) or stated for run in runs]
    drove = [any(test.record.finding.outcome in ("pass", "fail") for test in run.tests) for run in runs]
    common = {label or UNKNOWN for label, driven in zip(labels, drove, strict=True) if label or driven}
    others = common.pop() if len(common) == 1 else UNKNOWN
    return [label or others for label in labels]


def _fit_one_campaign(runs: list[FoundRun]) -> bool:
    """Whether all were exported from campaigns with one default simulator, which say what drove each."""
    first = runs[0].own
    return all(
        first
        and (own := run.own)
        and own.campaign.simulator == first.campaign.simulator
        and own.campaign.simulator_of(own.key.setup).label == own.simulator
        for run in runs
    )


def _recorded(run: FoundRun) -> list[str]:
    return list(Setup.model_fields if run.own else json.loads(run.settings))


def _write_run(writer: ResultsWriter, key: RunKey, run: FoundRun) -> None:
    for number, (_, _, record, _) in enumerate(run.tests, 1):
        generation_s = record.generation_s if run.own else run.generation_s / len(run.tests)
        writer.add(key, record._replace(number=number, generation_s=generation_s))
    if ending := run.own.ending if run.own else RunRecord("done", generation_s=run.generation_s):
        writer.end_run(key, ending)
    else:
        writer.flush()


class _Plan:
    """The campaign that the runs make up. Runs of one tool under equal settings are repetitions."""

    def __init__(self, runs: list[FoundRun], tool: str | None, simulators_differ: bool) -> None:
        self._runs, self._tool, self._is_whole = runs, tool, _fit_one_campaign(runs)
        self._name_simulators = simulators_differ and not self._is_whole
        self._tools: dict[str, Tool] = {}
        self._setups: dict[str, Setup] = {}
        self._repetitions: dict[tuple[str, str], set[int]] = defaultdict(set)
        self._namesakes = Counter(short for short, _ in {run.tool for run in runs})
        self._most_tests: Counter[str] = Counter()
        for run in runs:
            self._most_tests[run.settings] = max(self._most_tests[run.settings], len(run.tests), 1)

    def add(self, run: FoundRun, label: str) -> RunKey:
        if own := run.own:
            (tool_name, setup_name, repetition), campaign = own.key, own.campaign
            tool, entry = campaign.tools[tool_name], campaign.setups[setup_name]
            setup = entry if self._is_whole else entry.conditions
        else:
            tool_name, repetition = run.tool[self._namesakes[run.tool[0]] > 1], 1
            tool, (setup_name, setup) = Tool.model_validate("imported"), self._foreign_setup(run)
        setup_name += f" on {label}" if self._name_simulators else ""
        tool_name = _enter(self._tools, self._tool or tool_name, tool)
        setup_name = _enter(self._setups, setup_name, setup)
        taken = self._repetitions[tool_name, setup_name]
        repetition = max(taken) + 1 if repetition in taken else repetition
        taken.add(repetition)
        return RunKey(tool_name, setup_name, repetition)

    def campaign(self, labels: list[str]) -> Campaign:
        setups = dict(self._setups)
        for (_, name), taken in self._repetitions.items():
            setups[name] = setups[name].model_copy(
                update={"repetitions": max(setups[name].repetitions, *taken)}
            )
        values: dict[str, Any] = {
            "name": Path(self._runs[0].source).name[:200] if len(self._runs) == 1 else "imported"
        }
        if all(run.own for run in self._runs) and (own := self._runs[0].own):
            values = dict(own.campaign)
        elif "beamng" in labels:
            values["simulator"] = "beamng"
        if any(run.own and run.own.campaign.keep_traces != values.get("keep_traces") for run in self._runs):
            values["keep_traces"] = "all"
        return checked(Campaign, values | {"tools": self._tools, "setups": setups}, "The imported runs")

    def _foreign_setup(self, run: FoundRun) -> tuple[str, Setup]:
        known = json.loads(run.settings)
        words = [
            "no limit" if known[name] is None else pattern.format(known[name])
            for name, pattern in _SETTING_NAMES.items()
            if name in known
        ]
        setup = setup_of(json.dumps({"budget": f"{self._most_tests[run.settings]} tests"} | known))
        return ", ".join(words) or "unrecorded", setup


def _enter(entered: dict[str, Any], wanted: str, value: Any) -> str:
    """The name under which `value` stands: the wanted one, unless something else has it."""
    wanted = wanted.encode(errors="replace").decode()[:200]
    name, count = wanted, 1
    while entered.setdefault(name, value) != value:
        count += 1
        name = f"{wanted[:190]} ({count})"
    return name
