"""Flags that several commands share, and what their text means."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from farm.core.durations import parse_seconds
from farm.core.errors import InputError

if TYPE_CHECKING:
    from farm.driving.formats.road_files.entry import RoadEntry
    from farm.driving.scenario.setup import Setup


class LogFormat(StrEnum):
    """How the log on standard error is written."""

    text = "text"
    json = "json"


_CAMPAIGN, _WHERE, _OLD = "Campaign (overrides the file)", "Where and how", "The old pipeline's flags"

CampaignSource = Annotated[str | None, Argument(metavar="[CAMPAIGN]", help="A campaign file, or a preset.")]
Generators = Annotated[
    list[str] | None,
    Option("--generator", "-g", help="A name or FILE.py:OBJECT; may be repeated.", rich_help_panel=_CAMPAIGN),
]
Budget = Annotated[
    str | None, Option(help="Per run: '150 tests', 2h (simulated) or '10m wall'.", rich_help_panel=_CAMPAIGN)
]
Repetitions = Annotated[int | None, Option(help="Runs per tool and setup.", rich_help_panel=_CAMPAIGN)]
Seed = Annotated[int | None, Option(help="The campaign's seed.", rich_help_panel=_CAMPAIGN)]
MapSize = Annotated[int | None, Option(help="The map's side, in metres.", rich_help_panel=_CAMPAIGN)]
Tolerance = Annotated[
    float | None, Option(help="The share of the car that may leave the lane.", rich_help_panel=_CAMPAIGN)
]
SpeedLimit = Annotated[str | None, Option(help="In km/h, or none.", rich_help_panel=_CAMPAIGN)]
Simulator = Annotated[
    str | None,
    Option(
        "--simulator",
        "--executor",
        help="builtin, metadrive, beamng, FILE.py:CLASS, a YAML mapping or a YAML file.",
        rich_help_panel=_CAMPAIGN,
    ),
]
Instances = Annotated[int | None, Option(help="How many simulators.", rich_help_panel=_CAMPAIGN)]

Shard = Annotated[str | None, Option(help="Run one share of the campaign, such as 2/6.")]
Out = Annotated[str | None, Option(help="A new folder, or an s3:// URI.", rich_help_panel=_WHERE)]
RayAddress = Annotated[
    str | None,
    Option("--address", help="An existing Ray cluster: HOST:PORT, or auto.", rich_help_panel=_WHERE),
]
MetricsPort = Annotated[
    int | None,
    Option(min=0, max=65535, help="For the live page and /metrics; 9464 if free.", rich_help_panel=_WHERE),
]
MetricsHost = Annotated[str, Option(help="The address to serve them on.", rich_help_panel=_WHERE)]
Linger = Annotated[
    float | None,
    Option(min=0, help="Seconds that /metrics stays up; by default, until scraped.", rich_help_panel=_WHERE),
]
Logging = Annotated[LogFormat, Option("--log-format", help="For standard error.", rich_help_panel=_WHERE)]

OldPath = Annotated[Path | None, Option(help="The folder that holds the module.", rich_help_panel=_OLD)]
OldModule = Annotated[str | None, Option(help="The generator's module.", rich_help_panel=_OLD)]
OldClass = Annotated[str | None, Option(help="The generator's class.", rich_help_panel=_OLD)]
OldBudget = Annotated[float | None, Option(help="The budget, in simulated seconds.", rich_help_panel=_OLD)]

FarmAddress = Annotated[
    str | None,
    Option(
        "--address",
        envvar="FARM_ADDRESS",
        help="A standing farm's URL, or a running campaign's folder. By default, this machine's farm.",
    ),
]
State = Annotated[
    Path | None,
    Option(help="Where a standing farm keeps its jobs and people; by default in your data folder."),
]
TokenFile = Annotated[
    Path | None, Option(help="Holds the farm's token; by default, Ray's ~/.ray/auth_token.")
]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
JsonLines = Annotated[bool, Option("--json", help="Print one JSON object per line.")]
Force = Annotated[bool, Option("--force", help="Replace files that exist.", rich_help_panel="Files")]
JobId = Annotated[str, Argument(metavar="JOB", help="The id that `farm submit` printed.")]
OptionalJob = Annotated[str | None, Argument(metavar="[JOB]", help="Needed where the farm has several.")]

RoadFiles = Annotated[
    list[str],
    Argument(metavar="FILE...", help="JSON, CSV, Parquet, OpenDRIVE or OpenSCENARIO files, or folders."),
]
Family = Annotated[
    str | None,
    Option(
        metavar="FAMILY", help="Read tables of this family's parameters, such as cut-in, a test to a row."
    ),
]
RoadMapSize = Annotated[
    int | None, Option(help="The map's side in metres.", show_default="as recorded, or 200")
]
RoadSimulator = Annotated[
    str | None, Option(metavar="SPEC", help="As for `farm run`.", show_default="builtin")
]
RoadSpeedLimit = Annotated[
    str | None, Option(metavar="KMH", help="0 or none for no limit.", show_default="as recorded, or 70")
]
RoadTolerance = Annotated[
    float | None,
    Option(help="The share of the car that may leave the lane.", show_default="as recorded, or 0.85"),
]
Aggression = Annotated[float | None, Option(help="The driver's daring.", show_default="as recorded, or 0.7")]
Friction = Annotated[float | None, Option(help="1 is dry asphalt.", show_default="as recorded, or 1")]
Look = Annotated[
    str | None, Option(help="What a camera sees: day, dusk or fog.", show_default="as recorded, or day")
]
Place = Annotated[bool, Option("--place", help="Move each road that is off the map onto it.")]
LaneWidth = Annotated[
    float | None, Option(help="One lane's width in metres.", show_default="as recorded, or 4")
]
Profile = Annotated[
    Path | None,
    Option(
        metavar="NAME|FILE",
        help="The built-in simulator's profile: beamng-0.26, beamng-0.39 (inferred from BeamNG's Lua, "
        "checked against no recording), or a file from `farm calibrate`.",
        show_default="beamng-0.26",
    ),
]
Train = Annotated[
    list[str] | None,
    Option(metavar="FILE", help="Tests with an outcome, or a results folder, to learn from. Repeatable."),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Use only the labelled tests with this value. Repeatable."),
]
Overhead = Annotated[str, Option(metavar="TIME", help="What each test costs besides the drive.")]
AsPlaced = Annotated[
    bool,
    Option(
        "--as-placed",
        help="Use each road's heading on the map too: better if they run as written, up to BeamNG 0.32.",
    ),
]


def seconds(flag: str, written: str) -> float:
    """The duration that a flag gives. A bare number is seconds."""
    try:
        return parse_seconds(f"{written}s" if written.replace(".", "", 1).isdecimal() else written)
    except InputError as error:
        raise InputError(f"{flag}: {error}") from None


Agent = Annotated[
    str | None, Option(help="A built-in agent, FILE.onnx, FILE.py:OBJECT, or a YAML mapping as in a setup.")
]


def setup(**flags: Any) -> "Setup":
    """The setup with these keys, where they were given. An error names the flag."""
    from pydantic import ValidationError

    from farm.driving.scenario.setup import Setup

    try:
        return Setup.model_validate({name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        name, cause = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]
        flag = name.removesuffix("_kmh").removesuffix("_m").replace("_", "-")
        raise InputError(f"--{flag} {flags[name]}: {cause}.") from None


def tests_in(files: list[str], family: str | None, flags: "Setup") -> list["RoadEntry"]:
    """The tests of `FILE...` and `--scenario`."""
    from farm.driving.formats.road_files.conditions import under_flags
    from farm.driving.formats.road_files.roads import read_roads
    from farm.driving.formats.spaces import tests_in_tables

    named = flags.replacing(scenario=setup(scenario=family).scenario)
    return [
        under_flags(entry, flags)
        for entry in (tests_in_tables(files, named) if family else read_roads(*files))
    ]
