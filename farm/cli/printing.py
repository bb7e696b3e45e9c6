"""Output that several commands share."""

import json
import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

from farm.core.wording import one_line, printable

if TYPE_CHECKING:
    from farm.regression.tools.farm_tool import Forecast


def say(message: str) -> None:
    """Tell the user something on standard error, after all the output so far."""
    sys.stdout.flush()
    print(message, file=sys.stderr, flush=True)


def id_width(ids: list[str]) -> int:
    """The width of a column of roads' ids."""
    return min(max(2, *map(len, ids)), 60)


def tally(counts: Counter[str], where: str) -> str:
    """Such as `3 roads on a 200 m map: 2 valid, 1 invalid`."""
    roads = f"{counts.total()} road{'' if counts.total() == 1 else 's'}"
    return f"{roads} {where}: " + ", ".join(f"{count} {word}" for word, count in counts.most_common())


def job_line(job: dict[str, Any]) -> str:
    """A standing farm's job in one line."""
    paused = job.get("paused") and job["status"] in ("queued", "running")
    words = [job["id"], job["campaign"], "paused" if paused else job["status"]]
    if "tests" in job:
        found = f", {sum(job['tests'].values())} tests, {job['obes']} OBEs"
        has_tests = job.get("track", "driving") == "driving" and not job.get("hidden")
        words.append(f"{job['progress']:.0%}{found * has_tests}")
    return printable("  ".join([*words, job["error"] or ""]).strip())


def print_forecasts(forecasts: list["Forecast"], as_json: bool) -> None:
    """A ranked suite, as a table or as JSON lines."""
    if not as_json:
        print(" rank  failure  seconds  id")
    for rank, (test_id, chance, seconds) in enumerate(forecasts, 1):
        if as_json:
            figures = {
                "failure_probability": float(f"{chance:.4g}"),
                "expected_duration_s": round(seconds, 2),
            }
            print(json.dumps({"id": test_id, "rank": rank} | figures))
        else:
            print(f"{rank:5}  {chance:7.1%}  {seconds:7.1f}  {one_line(test_id)}")
    sys.stdout.flush()
