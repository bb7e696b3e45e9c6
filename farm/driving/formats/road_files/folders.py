"""Which files of a folder may hold roads, and in what order."""

import os
import re
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.formats.road_files.entry import RoadEntry

SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".xodr", ".xosc"}
SIMULATION_FILE = "simulation.full.json"

# What the old pipeline and `farm export` keep beside their tests.
_SIDE_FILES = {
    *("generation_stats.csv", "oob_stats.csv", "experiment_description.csv", "oob_details.json"),
    *("simulation.tsv", "simulation.partial.tsv", "farm_run.json"),
}


def is_results_folder(path: str | Path) -> bool:
    """True for one of the farm's own; only those can lie behind a URI."""
    return "://" in str(path) or (
        (Path(path) / "manifest.json").is_file() and (Path(path) / "tests").is_dir()
    )


def files_under(folder: Path, also: tuple[str, ...] = ()) -> list[Path]:
    """Files with a known suffix and whole results folders, with 2 before 10 and simulations last.

    Of the side files, only those in `also` are listed.
    """

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: The folder can't be read ({error.strerror}).")

    found, visited = [], set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in visited or is_results_folder(parent):
            found += [] if real in visited else [Path(parent)]
            folders.clear()
        else:
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__")))
            found += [
                Path(parent, name) for name in files if name in also or _may_hold_roads(Path(parent, name))
            ]
        visited.add(real)
    if any(path.suffix.lower() == ".xosc" for path in found):  # Then those are the scenarios' roads.
        found = [path for path in found if path.suffix.lower() != ".xodr"]
    return sorted(found, key=lambda path: (path.name.lower() == SIMULATION_FILE, natural_order(path)))


def natural_order(path: Path) -> list[list[str | int]]:
    """A sort key that compares digits as numbers."""
    pieces = (re.split(r"(\d+)", part.lower()) for part in path.parts)
    return [[int(piece) if odd % 2 else piece for odd, piece in enumerate(part)] for part in pieces]


def simulation_named_by(entry: RoadEntry) -> str | None:
    """The folder in which the old pipeline kept a second copy of this test's drive."""
    match = re.search(r"sim_[\d-]+$", str(entry.extra.get("reason")))
    return match[0] if match else None


def _may_hold_roads(path: Path) -> bool:
    name = path.name.lower()
    wanted = path.suffix.lower() in SUFFIXES and not name.startswith((".", "~$")) and name not in _SIDE_FILES
    return wanted and path.is_file()
