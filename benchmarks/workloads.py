"""The generator that the farm's own benchmarks enter, as a user would."""

import pickle
import time
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

import farm

RECORDED = Path(__file__).resolve().parents[2] / "shared" / "data" / "recorded" / "roads.jsonl"


def recorded_points(file: Path = RECORDED) -> list[np.ndarray]:
    """The points of a file's roads."""
    return [np.array(entry.points) for entry in farm.read_roads(str(file))]


def recorded_roads_tool(folder: Path, runs: int, batch: int = 1, file: Path = RECORDED) -> dict[str, Any]:
    """A campaign's entry for `submit_roads`. The file `open` appears in `folder` when all runs are up."""
    (folder / "roads").write_bytes(pickle.dumps(recorded_points(file)))
    params = {"folder": str(folder), "runs": runs, "batch": batch}
    return {"generator": f"{__file__}:submit_roads", "params": params}


def submit_roads(run: farm.Run, folder: str, runs: int, batch: int) -> None:
    """Submit the folder's roads, `batch` at a time, once `runs` runs are up."""
    points, gate = pickle.loads(Path(folder, "roads").read_bytes()), Path(folder, "open")
    Path(folder, f"run-{run.seed}").touch()
    if not gate.exists() and len(list(Path(folder).glob("run-*"))) >= runs:
        gate.touch()
    deadline = time.monotonic() + 600
    while not gate.exists():
        if time.monotonic() > deadline:
            raise TimeoutError(f"The farm did not have {runs} runs going at once; it may lack the memory.")
        time.sleep(runs / 200)
    shuffled = cycle(points[index] for index in run.rng.permutation(len(points)))
    while True:
        run.execute_many(islice(shuffled, batch))
