"""What the release stored, and how tests are compared with it. This runs under the release too."""

import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import farm

CLIENT = Path(__file__).with_name("client")
RELEASES = ["6e25e2d", "f5a0c09"]
FIRST, LATEST = RELEASES[0], RELEASES[-1]
# Stands for the folder that the recording was made in.
PLACEHOLDER = "@ROOT@"
GENERATORS = ["apex", "deeper", "frenetic", "gabexploit", "gabexplore", "random", "swat"]
EVERY_GENERATOR = {
    "seed": 11,
    "simulator": {"instances": 2},
    "tools": {name: name for name in GENERATORS}
    | {"replay": {"generator": "replay", "params": {"path": str(CLIENT / "roads.json")}}},
    "setups": {"tight": {"budget": "100 tests", "oob_tolerance": 0.3}},
    "keep_traces": "none",
}
APEX = {"seed": 11, "tools": {"apex": "apex"}, "setups": {"short": {"budget": "9 tests", "map_size": 80}}}


def folder_of(release):
    return Path(__file__).with_name(release)


def recorded(name, release=FIRST):
    return json.loads((folder_of(release) / f"{name}.json").read_text())


def statements(name):
    return set((folder_of(FIRST) / f"{name}.txt").read_text().splitlines())


def copy_folder(source, target, old, new):
    """Copy a stored folder, changing a path in its text files and its database."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__", "report.html"))
    for file in target.rglob("*"):
        if file.suffix in (".json", ".jsonl") or file.name == "log":
            file.write_text(file.read_text().replace(old, new))
        elif file.suffix == ".sqlite":
            replace_in_database(file, old, new)
    return target


def replace_in_database(file, old, new):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        for table, columns in {"jobs": ("location", "last_seen"), "plans": ("location", "manifest")}.items():
            for column in columns:
                database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (old, new))
        database.execute("VACUUM")


def restore(name, root, release=FIRST):
    """Put a recorded folder below `root`, beside the author's files, as it lay when it was recorded."""
    shutil.copytree(CLIENT / "author", root / "author", dirs_exist_ok=True)
    return copy_folder(folder_of(release) / name, root / name, PLACEHOLDER, root.as_posix())


def digests(location):
    """For each tool, its number of tests and a digest of them. Rounding allows for other processors."""
    found = {}
    for tool, tests in (
        farm.Results(location).tests.sort_values(["setup", "repetition", "index"]).groupby("tool")
    ):
        numbers = tests[["index", "max_oob", "duration_s", "charged_s"]].astype(float).round(3).fillna(-1)
        roads = [[[round(float(x), 3) for x in point] for point in road] for road in tests.road_points]
        content = [roads, tests.outcome.tolist(), numbers.to_numpy().tolist()]
        found[tool] = [len(tests), hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]]
    return found
