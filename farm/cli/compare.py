"""`farm compare`."""

import json
from itertools import repeat
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from farm.cli import options as flag
from farm.cli.printing import say
from farm.core.errors import FarmError, InputError
from farm.core.wording import count_of, printable

_GATE = "A gate for CI"


def compare(
    files: flag.RoadFiles,
    agent: Annotated[
        list[str],
        Option(
            metavar="NAME=AGENT",
            help="Two or more, the baseline first. AGENT is as for `farm simulate`, or none for the "
            "simulator's own driver.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder, or that of a comparison to finish.")],
    search: Annotated[
        int, Option(min=0, max=100_000, metavar="N", help="Also try N new roads, bred to regress.")
    ] = 0,
    redrives: Annotated[int, Option(min=0, max=100, help="Further drives of each disagreement.")] = 2,
    max_regressions: Annotated[
        int | None, Option(min=0, metavar="N", help="Exit with status 3 above this.", rich_help_panel=_GATE)
    ] = None,
    max_failures: Annotated[
        int | None,
        Option(min=0, metavar="N", help="The same for an agent's failures.", rich_help_panel=_GATE),
    ] = None,
    max_worse: Annotated[
        list[str] | None,
        Option(
            metavar="QUALITY=PERCENT",
            help="The same for progress, lane_offset, sideways_acceleration or jerk.",
            rich_help_panel=_GATE,
        ),
    ] = None,
    junit: Annotated[
        Path | None, Option(metavar="FILE", help="Write JUnit XML here.", rich_help_panel=_GATE)
    ] = None,
    scenario: flag.Family = None,
    simulator: flag.RoadSimulator = None,
    map_size: flag.RoadMapSize = None,
    speed_limit: flag.RoadSpeedLimit = None,
    aggression: flag.Aggression = None,
    oob_tolerance: flag.RoadTolerance = None,
    friction: flag.Friction = None,
    look: flag.Look = None,
    lane_width: flag.LaneWidth = None,
    profile: flag.Profile = None,
    place: flag.Place = False,
    address: flag.RayAddress = None,
    as_json: flag.JsonLines = False,
) -> None:
    """Drive the same roads with each agent, and tell which is safer."""
    from farm.cli.own_campaigns import own_campaigns
    from farm.driving.failures.compare import comparing
    from farm.driving.failures.compare.gates import Gates
    from farm.driving.failures.compare.junit import to_junit
    from farm.driving.failures.compare.qualities import limits_from_flags
    from farm.driving.failures.compare.report import comparison_page
    from farm.driving.failures.workspace import Conditions
    from farm.driving.formats.experiments.simulated import simulator_to_drive
    from farm.driving.formats.road_files import placing
    from farm.driving.formats.road_files.conditions import conditions_in, shared_setup
    from farm.engine.report.export import save
    from farm.engine.report.page import to_html
    from farm.engine.results.layout import REPORT
    from farm_actors.launch.one_off import Options

    if junit and junit.is_dir():
        raise InputError(f"--junit {junit}: this is a folder; name a file.")
    gates = Gates(max_regressions, max_failures, limits_from_flags(max_worse or []))
    drivers = comparing.agents_from_flags(agent)
    flags = flag.setup(
        map_size=map_size,
        speed_limit_kmh=speed_limit,
        aggression=aggression,
        oob_tolerance=oob_tolerance,
        lane_width_m=lane_width,
        friction=friction,
        look=look,
    )
    entries = flag.tests_in(files, scenario, flags)
    shared = shared_setup(entries, flags)
    conditions, limit = conditions_in(shared), shared.speed_limit_kmh or "none"
    setups = {
        name: flag.setup(**dict(conditions, speed_limit_kmh=limit), agent=given)
        for name, given in drivers.items()
    }
    spec = simulator_to_drive(simulator, profile, setups.values())
    agents = {name: Conditions(setup, spec) for name, setup in setups.items()}
    entries = placing.place(entries, repeat(shared)) if place else entries
    with own_campaigns(Options(address)) as carry_out:
        comparison = comparing.compare(entries, agents, out, carry_out, redrives, search)
    report = comparison.workspace.write(REPORT, to_html(comparison_page(comparison)))
    if junit:
        save({junit: to_junit(comparison, gates)}, force=True)
    label = comparison.conditions.simulator.label
    for pair in comparison.pairs:
        found = f" The search found {count_of(len(pair.found), 'new regression')}." * bool(search)
        line = pair.as_json() | {"invalid": list(comparison.invalid), "simulator": label} | conditions
        print(json.dumps(line) if as_json else printable(pair.sentence() + found))
    if comparison.is_of_scenarios:
        shared = shared.replacing(scenario=scenario or "as written")
    say(
        printable(
            "\n".join([*comparison.warnings(), f"Driven on {label} with {shared.in_words()}; see {report}."])
        )
    )
    if broken := [sentence for pair in comparison.pairs for sentence in gates.broken_by(pair)]:
        say("\n".join(printable(f"Gate failed: {sentence}") for sentence in broken))
        raise typer.Exit(3)
    if not all(pair.compared for pair in comparison.pairs):
        raise FarmError("An agent has no verdict on any road.")
    if max_regressions is not None and any(pair.is_blind for pair in comparison.pairs):
        say("Gate failed: the baseline passes too few roads for a regression to show.")
        raise typer.Exit(3)
