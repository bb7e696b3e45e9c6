"""Finds the files of a driving run that are missing or can't be read."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import MISSING, Damage
from farm.engine.results.folder import BaseFolder

_TRACED = {"all": {"pass", "fail"}, "failures": {"fail"}, "none": set()}


def lost_files(
    folder: BaseFolder[Any], key: RunKey, last: int, is_finished: bool, thorough: bool
) -> list[Damage]:
    """The lost files up to test `last`. Traces matter only to a run that is to replay its tests."""
    found, traces = [], []
    is_own = "imported" not in folder.manifest
    for first in range(1, last + 1, layout.TESTS_PER_FILE):
        tests_file, obes_file, traces_file = (
            layout.range_file(n, key, first) for n in ("tests", "obes", "traces")
        )
        tests, cause = folder.inspect(tests_file, ["outcome", "failure"], thorough)
        if not cause and len(tests) < (expected := min(layout.TESTS_PER_FILE, last - first + 1)):
            cause = f"it has {len(tests)} of its {expected} tests"
        if cause:
            found.append(Damage(tests_file, cause, key, first))
        needs_obes = is_own and any(test["failure"] == "lane_departure" for test in tests)
        if (cause := folder.inspect(obes_file, [], thorough)[1]) and (cause != MISSING or needs_obes):
            found.append(Damage(obes_file, cause, key, first))
        needs_traces = is_own and any(
            test["outcome"] in _TRACED[folder.campaign.keep_traces] for test in tests
        )
        cause = (
            folder.inspect(traces_file, [], thorough)[1] if thorough else _footer_fault(folder, traces_file)
        )
        if cause and (cause != MISSING or needs_traces):
            traces.append(Damage(traces_file, cause, key, first))
    return found + [one._replace(step=None) if is_finished and not found else one for one in traces]


def _footer_fault(folder: BaseFolder[Any], file: str) -> str | None:
    """Traces are most of a folder, so a quick look reads only their end."""
    if not folder.store.exists(file):
        return MISSING
    try:
        pq.read_metadata(folder.store.full_name(file), filesystem=folder.store.filesystem)
    except (pa.ArrowException, OSError):
        return folder.inspect(file, [], thorough=True)[1]
    return None
