"""Runs the farm as a user would."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any


def start(folder: Path, *arguments: object, **variables: str) -> subprocess.Popen[bytes]:
    """Start Python in `folder`, with its output in the file `log` there."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    with (folder / "log").open("wb") as log:
        command = [sys.executable, "-P", *map(str, arguments)]
        return subprocess.Popen(command, cwd=folder, env=inherited | variables, stdout=log, stderr=log)


def seconds_for(folder: Path, *arguments: object, **variables: str) -> float:
    """Run Python to its end, and say how long it took."""
    began = time.perf_counter()
    require_success(start(folder, *arguments, **variables), folder)
    return time.perf_counter() - began


def require_success(process: subprocess.Popen[bytes], folder: Path) -> None:
    """Wait for a process from `start`, and stop with its output if it failed."""
    if process.wait():
        raise SystemExit(f"{process.args!r} failed:\n{(folder / 'log').read_text(errors='replace')[-3000:]}")


def farm_run(folder: Path, campaign: dict[str, Any] | str) -> list[str]:
    """Python's arguments for running a campaign or a preset in `folder`, with its results in `out` there."""
    if isinstance(campaign, dict):
        (folder / "campaign.yaml").write_text(json.dumps(campaign))
        campaign = "campaign.yaml"
    return ["-m", "farm", "run", campaign, "--out", "out", "--linger", "0"]
