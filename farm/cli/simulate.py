"""`farm simulate`."""

import json
from collections import Counter
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated, Any

import typer

from farm.cli import options as flag
from farm.cli.printing import id_width, say, tally
from farm.core.wording import one_line


def simulate(
    files: flag.RoadFiles,
    map_size: flag.RoadMapSize = None,
    speed_limit: flag.RoadSpeedLimit = None,
    aggression: flag.Aggression = None,
    oob_tolerance: flag.RoadTolerance = None,
    lane_width: flag.LaneWidth = None,
    simulator: flag.RoadSimulator = None,
    scenario: flag.Family = None,
    agent: flag.Agent = None,
    friction: flag.Friction = None,
    look: flag.Look = None,
    profile: flag.Profile = None,
    place: flag.Place = False,
    traces: Annotated[Path | None, typer.Option(help="Write the drives to this new Parquet file.")] = None,
    as_json: flag.JsonLines = False,
) -> None:
    """Drive roads and scenarios on a simulator, one after another."""
    from farm.driving.campaign.flags import agent_from_flag
    from farm.driving.formats.experiments.simulated import simulate_entry, simulator_to_drive, trace_file
    from farm.driving.formats.road_files import placing
    from farm.driving.formats.road_files.conditions import setups_of
    from farm.driving.scenario.setup import IDM
    from farm.driving.simulators.builtin.named import described, profile_name
    from farm.driving.simulators.runner import SimulatorRunner

    flags = flag.setup(
        map_size=map_size,
        speed_limit_kmh=speed_limit,
        aggression=aggression,
        oob_tolerance=oob_tolerance,
        lane_width_m=lane_width,
        friction=friction,
        look=look,
        agent=agent_from_flag(agent),
    )
    entries = flag.tests_in(files, scenario, flags)
    setups = setups_of(entries, flags.pinned())
    entries = placing.place(entries, setups) if place else entries
    different = list(dict.fromkeys(setups))
    spec = simulator_to_drive(simulator, profile, different)
    if not agent and (
        drivers := {str(entry.extra["agent"]) for entry in entries if entry.extra.get("agent")}
    ):
        say(one_line(f"Recorded with the agent {', '.join(sorted(drivers))}, which drives only as --agent."))
    width, counts = id_width([entry.id for entry in entries]), Counter[str]()
    with (
        closing(SimulatorRunner(spec)) as runner,
        trace_file(traces, different, spec.label) if traces else nullcontext() as keep,
    ):
        if not as_json:
            print(f"{'id':{width}}  outcome     risk  max_oob  duration_s  reason")
        for entry, setup in zip(entries, setups, strict=True):
            line, trace = simulate_entry(entry, setup, runner, spec.label)
            counts[line["outcome"]] += 1
            if keep and trace:
                keep(entry.id, trace)
            print(json.dumps(line, allow_nan=False) if as_json else _table_row(line, width))
    named = f", profile {described(name)}," if (name := profile_name(getattr(spec, "profile", None))) else ""
    used = f"the built-in simulator (not BeamNG){named}" if spec.kind == "builtin" else spec.label
    if all(entry.scenario or entry.refusal for entry in entries):  # They have their own roads and speeds.
        driver = IDM if any(entry.scenario and entry.scenario.is_staged for entry in entries) else None
        different = [
            one.replacing(scenario=scenario or "as written", agent=one.agent or driver) for one in different
        ]
    where = f"on {used} with {'; or '.join(dict.fromkeys(one.in_words() for one in different))}"
    (say if as_json else print)(tally(counts, where))


def _table_row(line: dict[str, Any], width: int) -> str:
    risk, max_oob = ("-" if line[name] is None else f"{line[name]:.3f}" for name in ("risk", "max_oob"))
    figures = f"{risk:>7}  {max_oob:>7}  {line['duration_s']:10.1f}"
    reason = line["reason"]
    if line["failure"] == "collision":
        reason += f" at {line['impact_kmh']:.0f} km/h, {'avoidably' if line['avoidable'] else 'unavoidably'}"
    return f"{one_line(line['id']):{width}}  {line['outcome']:7}  {figures}  {reason}"
