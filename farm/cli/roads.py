"""`farm validate` and `farm simulate`: the roads of a file, in this process and without Ray."""

import json
import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from farm.core.wording import one_line

if TYPE_CHECKING:
    from farm.driving.setup import Setup

Files = Annotated[
    list[str],
    typer.Argument(
        metavar="FILE...", help="JSON, CSV, Parquet or OpenDRIVE files of roads, or folders of them."
    ),
]
MapSize = Annotated[int | None, typer.Option(help="The map's side in metres.", show_default="200")]
LaneWidth = Annotated[float | None, typer.Option(help="One lane's width in metres.", show_default="4")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object per road.")]


def validate(
    files: Files, map_size: MapSize = None, lane_width: LaneWidth = None, as_json: AsJson = False
) -> None:
    """Check roads against the competition's rules."""
    from farm.driving.road_files.roads import read_roads
    from farm.driving.roads import validity

    setup = _setup(map_size=map_size, lane_width_m=lane_width)
    entries = read_roads(*files)
    width, counts = _id_width([entry.id for entry in entries]), Counter[str]()
    for entry in entries:
        valid, reason, _ = validity.validate(entry.points, setup.map_size, setup.lane_width_m)
        counts[word := "valid" if valid else "invalid"] += 1
        if as_json:
            print(json.dumps({"id": entry.id, "valid": valid, "reason": reason}))
        else:
            print(f"{one_line(entry.id):{width}}  {word:7}  {reason}".rstrip())
    _summarise(counts, f"on a {setup.map_size} m map")


def simulate(
    files: Files,
    map_size: MapSize = None,
    speed_limit: Annotated[
        str | None, typer.Option(metavar="KMH", help="In km/h; 0 or none for no limit.", show_default="70")
    ] = None,
    aggression: Annotated[float | None, typer.Option(help="The driver's daring.", show_default="0.7")] = None,
    oob_tolerance: Annotated[
        float | None, typer.Option(help="The share of the car that may leave the lane.", show_default="0.85")
    ] = None,
    lane_width: LaneWidth = None,
    profile: Annotated[Path | None, typer.Option(help="A profile written by `farm calibrate`.")] = None,
    traces: Annotated[Path | None, typer.Option(help="Write the drives to this new Parquet file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Drive roads on the built-in simulator."""
    from farm.driving.exchange.simulated import TraceFile, simulate_entry
    from farm.driving.road_files.roads import read_roads
    from farm.driving.simulators.builtin.simulator import BuiltinSimulator

    setup = _setup(
        map_size=map_size,
        speed_limit_kmh=speed_limit,
        aggression=aggression,
        oob_tolerance=oob_tolerance,
        lane_width_m=lane_width,
    )
    entries, simulator = read_roads(*files), BuiltinSimulator(profile)
    width, counts = _id_width([entry.id for entry in entries]), Counter[str]()
    with TraceFile(traces, setup) if traces else nullcontext() as trace_file:
        if not as_json:
            print(f"{'id':{width}}  outcome     risk  max_oob  duration_s  reason")
        for entry in entries:
            line, trace = simulate_entry(entry, setup, simulator)
            counts[line["outcome"]] += 1
            if trace_file and trace:
                trace_file.add(entry.id, trace)
            print(json.dumps(line, allow_nan=False) if as_json else _table_row(line, width))
    where = f"on the built-in simulator (not BeamNG) with an OOB tolerance of {setup.oob_tolerance:g}"
    _summarise(counts, where, to_stdout=not as_json)


def _setup(**flags: Any) -> "Setup":
    from pydantic import ValidationError

    from farm.core.errors import InputError
    from farm.driving.setup import Setup

    try:
        return Setup.model_validate({name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        name, cause = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]
        flag = name.removesuffix("_kmh").removesuffix("_m").replace("_", "-")
        raise InputError(f"--{flag} {flags[name]}: {cause}.") from None


def _table_row(line: dict[str, Any], width: int) -> str:
    risk, max_oob = ("-" if line[name] is None else f"{line[name]:.3f}" for name in ("risk", "max_oob"))
    figures = f"{risk:>7}  {max_oob:>7}  {line['duration_s']:10.1f}"
    return f"{one_line(line['id']):{width}}  {line['outcome']:7}  {figures}  {line['reason']}"


def _id_width(ids: list[str]) -> int:
    return min(max(2, *map(len, ids)), 60)


def _summarise(counts: Counter[str], where: str, to_stdout: bool = False) -> None:
    sys.stdout.flush()
    roads = f"{counts.total()} road{'' if counts.total() == 1 else 's'}"
    tally = ", ".join(f"{count} {word}" for word, count in counts.most_common())
    print(f"{roads} {where}: {tally}", file=sys.stdout if to_stdout else sys.stderr)
