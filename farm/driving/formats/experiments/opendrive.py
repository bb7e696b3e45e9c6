"""A run's roads as OpenDRIVE files, for `farm export`."""

from collections.abc import Iterable
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.formats.experiments.side_files import ExportedRun
from farm.driving.formats.road_files.opendrive.writer import opendrive
from farm.driving.oracle.records import TestRecord
from farm.driving.scenario.roads.points import unpack_points
from farm.driving.scenario.roads.road import Road


def write_run(folder: Path, run: ExportedRun, records: Iterable[TestRecord]) -> int:
    """Write a file for each valid road, and count them."""
    setup, count = run.campaign.setups[run.key.setup], 0
    config = {"rf": setup.aggression, "oob": setup.oob_tolerance, "max_speed": setup.speed_limit_kmh}
    config |= {name: getattr(setup, name) for name in ("map_size", "friction", "look")}
    for number, points, finding, *_ in records:
        if finding.outcome == "invalid":
            continue
        try:
            road = Road.from_points(unpack_points(points), setup.lane_width_m)
        except InputError:
            continue  # An imported test may have come without its road.
        test = {"test_id": f"{run.key}/{number}", "tool": run.key.tool, "simulator": run.simulator}
        test |= {"test_outcome": finding.outcome.upper(), "description": finding.reason}
        notes = {"sdc_test_info": test | {"test_duration": repr(finding.duration_s)}, "run_config": config}
        document = opendrive(road, test["test_id"], setup.speed_limit_kmh, notes)
        (folder / f"test.{number:04d}.xodr").write_bytes(document)
        count += 1
    return count
