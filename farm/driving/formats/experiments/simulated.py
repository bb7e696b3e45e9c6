"""`farm simulate`: its simulator, a line for each road, and a table of their drives."""

import json
import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from farm.core.errors import InputError, SimulatorFault
from farm.driving.agents.agent import check_agent
from farm.driving.campaign.loading import simulator_from_flag
from farm.driving.formats.road_files.conditions import conditions_in
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.oracle.judge import judge_and_cut
from farm.driving.oracle.records import Finding
from farm.driving.oracle.trace import Trace
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.simulator import BuiltinSimulator, risk_after
from farm.driving.simulators.registry import check_simulator
from farm.driving.simulators.runner import SimulatorRunner
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.checking import changed

_COLUMNS = (
    "t",
    "x",
    "y",
    "speed_mps",
    "heading_rad",
    "steering",
    "throttle",
    "brake",
    "oob_distance",
    "oob_percentage",
)
_FIGURES = ("duration_s", "max_oob", "min_oob_distance", "avoidable", "min_gap_m", "min_ttc_s", "impact_kmh")
_DRIVES_PER_GROUP = 500


def simulator_to_drive(simulator: Any, profile: Path | None, setups: Iterable[Setup]) -> SimulatorSpec:
    """`--simulator` with `--profile`. Raises `InputError` if it can't drive one of the setups."""
    given = json.dumps(simulator) if isinstance(simulator, dict) else simulator or "builtin"
    spec = given if isinstance(given, SimulatorSpec) else simulator_from_flag(given)
    if profile and "profile" not in type(spec).model_fields:
        raise InputError(f"--profile is for the built-in simulator, not for {spec.label}.")
    spec = changed(spec, {"profile": profile and str(profile)})
    check_simulator(spec)
    for setup in setups:
        check_agent(setup)
        # These two need an agent, and whether a test brings its own shows when it is prepared.
        spec.check_setup(setup.replacing(noise_m=0.0, delay_s=0.0))
    return spec


def simulate_entry(
    entry: RoadEntry, setup: Setup, runner: SimulatorRunner, label: str
) -> tuple[dict[str, Any], Trace | None]:
    """A road's line, fit for strict JSON, and its judged trace. An invalid road has no figures.

    Only the built-in simulator's own driver has a risk.
    """
    reason = entry.refusal or broken_rule(entry.test, setup)
    finding, trace, risk = Finding("invalid", reason), None, math.nan
    if entry.test is not None and not reason:
        road, setup = runner.prepare(entry.test, setup)
        simulator = runner.start()
        try:
            finding, trace = judge_and_cut(road, setup, driven := runner.drive(road, setup))
            if isinstance(simulator, BuiltinSimulator) and not setup.agent:
                risk = risk_after(simulator, road, setup, driven)
            if finding.failure == "collision":
                finding = finding._replace(avoidable=runner.is_avoidable(road, setup))
        except SimulatorFault as fault:
            finding = Finding("error", str(fault).partition("\n")[0])
    line = {
        "id": entry.id,
        "outcome": finding.outcome,
        "reason": finding.reason,
        "failure": finding.failure,
        "risk": risk if math.isfinite(risk) else None,
        **{name: getattr(finding, name) for name in _FIGURES},
        **conditions_in(setup),
        "simulator": label,
    }
    parameters = entry.scenario.parameters if entry.scenario else entry.extra.get("parameters", {})
    return line | {name: value for name, value in parameters.items() if name not in line}, trace


@contextmanager
def trace_file(path: Path, setups: list[Setup], simulator: str) -> Iterator[Callable[[str, Trace], None]]:
    """Gives a function that adds a drive to a new Parquet file, which appears only once it is complete."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    if path.exists():
        raise InputError(f"{path}: This already exists. Remove it, or give --traces another name.")
    schema = pa.schema(
        [("id", pa.string()), *((name, pa.float64()) for name in _COLUMNS)],
        metadata={"simulator": simulator, "setup": "\n".join(map(Setup.model_dump_json, setups))},
    )
    draft, waiting = path.with_name(f".{path.name}.{os.getpid()}"), []
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = draft.open("wb")
    except OSError as error:
        raise InputError(f"{path}: The traces can't go here ({error.strerror}).") from None

    def add(road_id: str, trace: Trace) -> None:
        columns = [trace.columns().get(name, np.full(len(trace), np.nan)) for name in _COLUMNS]
        waiting.append(pa.record_batch([[road_id] * len(trace), *columns], schema=schema))
        if len(waiting) == _DRIVES_PER_GROUP:
            writer.write_table(pa.Table.from_batches(waiting))
            waiting.clear()

    try:
        with file, pq.ParquetWriter(file, schema, compression="zstd", use_dictionary=["id"]) as writer:
            yield add
            writer.write_table(pa.Table.from_batches(waiting, schema))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
