"""A run's roads as OpenDRIVE files, and its tests as OpenSCENARIO beside them, for `farm export`."""

from collections.abc import Iterable
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.formats.experiments.side_files import ExportedRun
from farm.driving.formats.road_files.conditions import conditions_in
from farm.driving.formats.road_files.opendrive.writer import opendrive
from farm.driving.formats.road_files.openscenario.writer import openscenario
from farm.driving.oracle.records import TestRecord
from farm.driving.scenario.packing import unpack_test
from farm.driving.scenario.roads.road import START_AHEAD_M, Road
from farm.driving.scenario.script import Scenario, Start

# For other players of a bare road, which the farm drives to its end however long that takes.
_BARE_ROAD_S = 300.0


def write_run(
    folder: Path, run: ExportedRun, records: Iterable[TestRecord], with_scenarios: bool = False
) -> int:
    """Write the files of each valid test, and count the tests."""
    setup, count = run.campaign.setups[run.key.setup], 0
    config = {"rf": setup.aggression, "oob": setup.oob_tolerance, "max_speed": setup.speed_limit_kmh}
    conditions = conditions_in(setup)
    config |= conditions
    del config["lane_width_m"]  # The lanes have it, and a scenario may have its own.
    for number, packed, finding, *_ in records:
        if finding.outcome == "invalid":
            continue
        test = unpack_test(packed)
        scenario = test if isinstance(test, Scenario) else Scenario(road=())
        try:
            road = Road.from_points(scenario.road or test, scenario.lane_width_m or setup.lane_width_m)
        except InputError:
            continue  # An imported test may have come without its road.
        info = {"test_id": f"{run.key}/{number}", "tool": run.key.tool, "simulator": run.simulator}
        info |= {"test_outcome": finding.outcome.upper(), "description": finding.reason}
        notes = {"sdc_test_info": info | {"test_duration": repr(finding.duration_s)}, "run_config": config}
        layout, file = (
            ((scenario.oncoming, scenario.lanes), scenario.median_m),
            folder / f"test.{number:04d}.xodr",
        )
        file.write_bytes(opendrive(road, info["test_id"], setup.speed_limit_kmh, notes, *layout))
        if with_scenarios:
            own = {"setup": conditions | {"agent": setup.agent_label}, "test": "scenario"}
            if not scenario.is_staged:
                own["test"] = "road with conditions" if scenario.road else "road"
                scenario = scenario.replacing(car=Start(along_m=START_AHEAD_M), duration_s=_BARE_ROAD_S)
            file.with_suffix(".xosc").write_bytes(openscenario(scenario, file.name, info["test_id"], own))
        count += 1
    return count
