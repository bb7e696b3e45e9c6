"""Where each thing lies in a results folder."""

import hashlib
import json
import re
from functools import lru_cache

from farm.engine.campaign.runs import RunKey

MANIFEST = "manifest.json"
REPORT = "report.html"
# What `farm compare` or one of its kin was asked.
QUESTION = "question.json"
# The campaign and its files, to run it again.
SOURCE = "source"
ROBUSTNESS = "robustness"
# What a track keeps once for all runs.
INPUTS = "inputs"
# Each data set has this empty file, so that it has its columns before it has rows.
SCHEMA_FILE = "schema.parquet"
TESTS_PER_FILE = 100
SUPERSEDED = "superseded"
DAMAGED = "damaged"
# Tests that lay behind a damaged file or a drive in flight, until their run has taken them in.
SALVAGED = "salvaged"


def safe_name(text: str) -> str:
    """A user's text, made harmless as part of a file name."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")[:32] or "x"


@lru_cache(maxsize=1024)
def run_name(key: RunKey) -> str:
    """A run's file name. The digest keeps apart names that differ only in case or punctuation."""
    digest = hashlib.sha256(json.dumps([key.tool, key.setup]).encode()).hexdigest()[:8]
    return f"{safe_name(key.tool)}-{safe_name(key.setup)}-{digest}-r{key.repetition:05d}"


def first_in_file(index: int) -> int:
    """The first index of the range that holds a test."""
    return (index - 1) // TESTS_PER_FILE * TESTS_PER_FILE + 1


def range_file(table: str, key: RunKey, index: int) -> str:
    """The file of `tests`, `obes` or `traces` that holds a test."""
    return f"{table}/{run_name(key)}-{first_in_file(index):08d}.parquet"


def stage_file(table: str, key: RunKey, number: int) -> str:
    """The file of a data set that holds the rows of a run's first, second or later stage."""
    return f"{table}/{run_name(key)}-{number:02d}.parquet"


def number_of(file: str) -> int:
    """The first index or the stage that a data set's file is named after; 0 for any other file."""
    found = re.search(r"-r\d+-(\d+)\.parquet$", file)
    return int(found[1]) if found else 0


def salvage_folder(key: RunKey) -> str:
    """Where a run's tests wait that can't be in the data sets yet."""
    return f"{SALVAGED}/{run_name(key)}"


def run_file(key: RunKey) -> str:
    """The file of `runs` that says how a run ended."""
    return f"runs/{run_name(key)}.parquet"


def log_file(key: RunKey) -> str:
    """A run's log."""
    return f"logs/{run_name(key)}.jsonl"


def own_folder(key: RunKey) -> str:
    """Where a run's `run.dir` is kept."""
    return f"files/{run_name(key)}"
