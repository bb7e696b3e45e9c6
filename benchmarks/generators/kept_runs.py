"""The folder of finished runs, which lets the benchmark carry on, and spares rivals when apex changes."""

import hashlib
import json
import os
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.generators.conditions import Condition
from benchmarks.generators.measuring import MeasuredRun, measure
from benchmarks.generators.robustness import count_robust
from farm.core.errors import FarmError, InputError
from farm.driving.campaign.tool import Tool
from farm.driving.generators.inspection import source_digest
from farm.driving.simulators.spec import SimulatorSpec


class KeptRuns:
    """One tool's runs under one condition, a file for each seed. Another version of either starts afresh."""

    def __init__(self, folder: Path, condition: Condition, name: str, tool: Tool) -> None:
        self._condition, self._tool = condition, tool
        self._folder = folder / _named(condition.name, condition.version) / _named(name, source_digest(tool))

    def all(self) -> dict[int, MeasuredRun]:
        """The finished runs, by seed."""
        seeds = sorted(int(file.stem) for file in self._folder.glob("*.json") if file.stem.isdecimal())
        return {seed: self._read(seed) for seed in seeds}

    def complete(self, seed: int, simulator: SimulatorSpec, with_robust: bool) -> bool:
        """Measure and keep what is missing of a run. Returns whether anything was."""
        setup, is_new = self._condition.setup, not self._file(seed).exists()
        if is_new:
            self._write(seed, self._measure(seed, simulator))
        run = self._read(seed)
        if with_robust and run.robust is None:
            self._write(seed, replace(run, robust=count_robust(run.failures, setup, simulator)))
            return True
        return is_new

    def _measure(self, seed: int, simulator: SimulatorSpec) -> MeasuredRun:
        """The originals print every road, so the latest run's output goes to a file."""
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / "latest.log"
        with path.open("w", encoding="utf-8") as log, redirect_stdout(log), redirect_stderr(log):
            try:
                return measure(self._tool, self._condition.setup, seed, simulator)
            except FarmError as error:
                raise FarmError(f"{error}\nThe tool's log: {path}") from error

    def _file(self, seed: int) -> Path:
        return self._folder / f"{seed}.json"

    def _read(self, seed: int) -> MeasuredRun:
        try:
            return MeasuredRun(**json.loads(self._file(seed).read_bytes()))
        except (ValueError, TypeError):
            raise InputError(f"{self._file(seed)}: this is no run of the benchmark. Delete it.") from None

    def _write(self, seed: int, run: MeasuredRun) -> None:
        """All or nothing, whenever the benchmark is interrupted."""
        draft = self._folder / f"{seed}.{os.getpid()}.draft"
        draft.write_text(json.dumps(asdict(run)), encoding="utf-8")
        draft.replace(self._file(seed))


def _named(name: str, version: str) -> str:
    return f"{name}-{hashlib.sha256(version.encode()).hexdigest()[:10]}"
