"""Shrinks a campaign's failures on the farm, and stores the shrunk roads' drives as a results folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from farm.driving.failures.minimize.generator import ANSWERS_FILE
from farm.driving.failures.minimize.shrinker import Symptom
from farm.driving.failures.verify.verdicts import FailedTest, by_setup, digest_of
from farm.driving.failures.workspace import REPLAY, CarryOut, Conditions, Workspace, replay_of
from farm.driving.formats.road_files.conditions import conditions_in
from farm.driving.oracle.records import TestRecord
from farm.driving.scenario.packing import as_fields, unpack_test
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.script import Scenario
from farm.engine.campaign.runs import RunKey
from farm.engine.results.layout import own_folder, safe_name
from farm.engine.results.manifest import new_manifest
from farm.engine.results.runs import RunRecord

ROADS_FILE = "minimized.jsonl"

# A campaign's tool is a file that gets shipped with its folder, and so takes the failures along.
_TOOL = """from pathlib import Path


def search(run, confirmations, most, family):
    from farm.driving.failures.minimize import generator

    generator.search(run, Path(__file__).with_name("failures.json"), confirmations, most, family)
"""


class Shrunk(NamedTuple):
    """A failure with the drive of its least road. `record` is None if no road failed in that way again."""

    failure: FailedTest
    record: TestRecord | None
    drives: int

    def as_json(self, conditions: Conditions) -> dict[str, Any]:
        """The line of `--json`."""
        points = unpack_points(self.record.road_points) if self.record else self.failure.road
        test = unpack_test(self.record.road_points) if self.record else self.failure.test
        return self.failure.run.key._asdict() | {
            "index": self.failure.index,
            **as_fields(test),
            "length_m": Road.from_points(points).length_m,
            "original_length_m": Road.from_points(self.failure.road).length_m,
            "drives": self.drives,
            "confirmed": self.record is not None,
            "simulator": conditions.simulator.label,
            **conditions_in(conditions.setup),
        }


def minimize(
    failures: Sequence[FailedTest],
    conditions: dict[str, Conditions],
    most: int,
    out: Path | None,
    carry_out: CarryOut,
) -> tuple[list[dict[str, Any]], Path]:
    """A line for each failure, and the folder that has the drives. Each failure gets `most` drives."""
    asked = {"failures": digest_of(failures), "number of drives": most}
    workspace = Workspace(out, "minimize", conditions, asked, carry_out, ROADS_FILE)
    found = {
        setup: _shrink(workspace, f"{count}-{safe_name(setup)}", setup, own, most)
        for count, (setup, own) in enumerate(by_setup(failures).items(), 1)
    }
    lines = [one.as_json(conditions[setup]) for setup, own in found.items() for one in own]
    named = ({"id": "/".join(str(line[key]) for key in (*RunKey._fields, "index"))} | line for line in lines)
    file = workspace.write(ROADS_FILE, "".join(json.dumps(line) + "\n" for line in named).encode())
    campaign = workspace.campaign(replay_of(file), list(found), len(lines))
    runs = [(RunKey(REPLAY, setup, 1), _renumbered(own), RunRecord("done")) for setup, own in found.items()]
    workspace.publish(new_manifest(campaign) | {"identities": campaign.identities()}, runs)
    return lines, workspace.path


def _shrink(
    workspace: Workspace, name: str, setup: str, failures: list[FailedTest], most: int
) -> list[Shrunk]:
    """One run shrinks all of a setup's failures side by side. One that repeats another is shrunk once."""
    tasks = [json.dumps(_task(failure)) for failure in failures]
    different = list(dict.fromkeys(tasks))
    workspace.write(f"tools/{name}/failures.json", f"[{', '.join(different)}]".encode())
    file = workspace.write(f"tools/{name}/shrink.py", _TOOL.encode()).resolve()
    family = workspace.conditions[setup].setup.model_dump(include={"scenario", "parameters"})
    params = {
        "confirmations": 1 if workspace.conditions[setup].is_repeatable else 2,
        "most": most,
        "family": family,
    }
    tools = {"shrink": {"generator": f"{file}:search", "params": params}}
    folder = workspace.run(name, workspace.campaign(tools, [setup], most * len(different)))
    (key,) = folder.runs()
    answers = json.loads(folder.store.read(f"{own_folder(key)}/{ANSWERS_FILE}"))
    wanted = {answer["test"] for answer in answers}
    records = {record.number: record for record in folder.records(key) if record.number in wanted}
    answer_to = dict(zip(different, answers, strict=True))
    return [
        Shrunk(failure, records.get(answer_to[task]["test"]), answer_to[task]["drives"])
        for failure, task in zip(failures, tasks, strict=True)
    ]


def _task(failure: FailedTest) -> list[Any]:
    """The test, and how a smaller one has to fail."""
    if isinstance(failure.test, Scenario):
        row = failure.run.column("index").searchsorted(failure.index)
        way = [failure.run.test_rows[name][row].as_py() for name in ("failure", "avoidable")]
        return [as_fields(failure.test)["scenario"], way]
    return [failure.road.tolist(), _symptom(failure)]


def _symptom(failure: FailedTest) -> Symptom | None:
    """None where no exit is stored, as for a stuck car."""
    obe = failure.obe
    return Symptom(obe.side, obe.x, obe.y) if obe and obe.side and np.isfinite(obe.x + obe.y) else None


def _renumbered(shrunk: list[Shrunk]) -> list[TestRecord]:
    records = (one.record for one in shrunk if one.record)
    return [record._replace(number=number) for number, record in enumerate(records, 1)]
