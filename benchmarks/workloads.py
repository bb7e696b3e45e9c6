"""The generator that the farm's own benchmarks enter, as a user would."""

import json
import time
from itertools import cycle, islice
from pathlib import Path

import farm


def submit_roads(run: farm.Run, roads: str, gate: str, runs: int, batch: int = 1) -> None:
    """Submit a file's roads, `batch` at a time, once `runs` runs are up."""
    points = [json.loads(line)["road_points"] for line in Path(roads).read_text().splitlines()]
    Path(gate, f"run-{run.seed}").touch()
    if len(list(Path(gate).glob("run-*"))) >= runs:
        Path(gate, "open").touch()
    deadline = time.monotonic() + 600
    while not Path(gate, "open").exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"The farm did not have {runs} runs going at once; it may lack the memory.")
        time.sleep(0.5)
    shuffled = cycle(points[index] for index in run.rng.permutation(len(points)))
    while True:
        run.execute_many(islice(shuffled, batch))
