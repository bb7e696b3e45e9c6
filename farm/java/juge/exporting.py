"""A results folder as JUGE would have left it, for the competition's own scripts."""

import re
from collections.abc import Hashable, Mapping
from itertools import count
from pathlib import Path
from typing import TypeVar

from farm.core.errors import InputError
from farm.java.campaign import JavaCampaign
from farm.java.juge.transcript import transcript_of
from farm.java.results.folder import JavaFolder, key_of
from farm.java.suite import write_files

Key = TypeVar("Key", bound=Hashable)


def export_juge(folder: JavaFolder, out: Path) -> int:
    """Write `transcript.csv`, and a folder with each run's tests. Returns how many runs were generated.

    A run that wasn't assessed has `?` for its figures.
    """
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise InputError(f"{out}: this already exists and is not an empty folder. Choose another --out.")
    campaign = folder.campaign
    tools, benchmarks = _tool_names(campaign), _benchmark_names(campaign)
    runs = {key_of(row): row for row in (*folder.table("generation").to_pylist(), *folder.scored)}
    lines = []
    for key, run in sorted(runs.items()):
        cell = campaign.cell(key.setup)
        lines.append(line := run | {"tool": tools[key.tool, cell.setup], "benchmark": benchmarks[cell[1:]]})
        times = {"genTime": run["generation_s"], "prepTime": run["preparation_s"]}
        timing = "".join(f"{name}={round(1000 * (seconds or 0))}\n" for name, seconds in times.items())
        files = {f"temp/testcases/{name}": content for name, content in folder.suite(key).items()} | {
            "temp/testcases/timing.txt": timing.encode(),
            "transcript.csv": transcript_of([line]).encode(),
            "GENERATION_FINISHED.txt": b"",
        }
        write_files(
            files,
            out / f"results_{line['tool']}_{run['budget_s']:.0f}" / f"{line['benchmark']}_{key.repetition}",
        )
    write_files({"transcript.csv": transcript_of(lines).encode()}, out)
    return len(lines)


def _tool_names(campaign: JavaCampaign) -> dict[tuple[str, str], str]:
    """JUGE tells setups apart by their budget alone, so where two share one the tool's name has the setup."""
    if len({setup.budget for setup in campaign.setups.values()}) < len(campaign.setups):
        return _distinct(
            {(tool, setup): f"{tool}-{setup}" for tool in campaign.tools for setup in campaign.setups}
        )
    names = _distinct({tool: tool for tool in campaign.tools})
    return {(tool, setup): name for tool, name in names.items() for setup in campaign.setups}


def _benchmark_names(campaign: JavaCampaign) -> dict[tuple[str, ...], str]:
    """Its scripts expect names like GUAVA-3."""
    return _distinct(
        {
            (name, class_name): name
            if len(subject.classes) == 1 and re.fullmatch(r".+-\d+", name)
            else f"{name.upper()}-{number}"
            for name, subject in campaign.subjects.items()
            for number, class_name in enumerate(subject.classes, 1)
        }
    )


def _distinct(names: Mapping[Key, str]) -> dict[Key, str]:
    """Names that are safe in paths and spreadsheets, and have no underscore, which separates for JUGE."""
    safe: dict[Key, str] = {}
    taken: set[str] = set()
    for key, name in names.items():
        stem = re.sub(r"[^A-Za-z0-9]+", "-", name).strip("-")[:80] or "x"
        candidates = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        safe[key] = next(candidate for candidate in candidates if candidate.lower() not in taken)
        taken.add(safe[key].lower())
    return safe
