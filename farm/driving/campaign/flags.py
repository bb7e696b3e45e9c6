"""A campaign from the command line: a file, a preset or nothing, with flags on top."""

from pathlib import Path
from typing import Any

import yaml

from farm.core.errors import InputError
from farm.core.user_code.reference import split_reference
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.loading import simulator_from_flag
from farm.driving.campaign.paths import convert_tool
from farm.driving.campaign.tool import Tool
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.checking import changed, checked
from farm.engine.campaign.document import Lines
from farm.engine.campaign.paths import relative_to
from farm.engine.campaign.section import normal_key
from farm.engine.planning.loading import campaign_of, read_campaign_file


def campaign_from_flags(
    source: str | None, tools: dict[str, Tool], setup: dict[str, Any], seed: int | None = None
) -> BaseCampaign:
    """`tools` replace the file's, and `setup` changes every setup. None means that a flag wasn't given."""
    values: dict[str, Any] = {}
    lines: Lines = {}
    if source:
        values, path, lines = read_campaign_file(source)
    elif tools:
        path = Path(next(iter(tools)) if len(tools) == 1 else "campaign")
    else:
        raise InputError("Name a campaign file, a preset (try `farm run demo`) or a --generator.")
    if tools:
        values = {key: value for key, value in values.items() if normal_key(key) != "tools"} | {
            "tools": tools
        }
    campaign = campaign_of(values, path, lines)
    if isinstance(agent := setup.get("agent"), str):
        setup = setup | {"agent": {"kind": agent}}  # Which also drops the options of the file's agent.
    setups = {name: changed(given, setup) for name, given in campaign.setups.items()}
    campaign = changed(campaign, {"setups": setups, "seed": seed})
    return campaign.anchored(Path.cwd()) if agent else campaign


def tools_from_flags(generators: list[str]) -> dict[str, Tool]:
    """A user's generator is named after its file, or after its object too where files repeat."""
    stems = [Path(parts[0]).stem if (parts := split_reference(given)) else given for given in generators]
    tools: dict[str, Tool] = {}
    for given, stem in zip(generators, stems, strict=True):
        parts = split_reference(given)
        name = f"{stem}:{parts[1]}" if parts and stems.count(stem) > 1 else stem
        name = f"{Path(parts[0]).resolve().parent.name}/{name}" if parts and name in tools else name
        if name in tools:
            raise InputError(f"--generator {given} is given twice. Use --repetitions to run it more often.")
        tools[name] = convert_tool(checked(Tool, given, f"--generator '{given}'"), relative_to(Path.cwd()))
    return tools


def setup_from_flags(
    budget: str | None,
    repetitions: int | None,
    map_size: int | None,
    tolerance: float | None,
    speed_limit: str | None,
) -> dict[str, Any]:
    """The flags under a setup's names for them."""
    return {
        "budget": budget,
        "repetitions": repetitions,
        "map_size": map_size,
        "oob_tolerance": tolerance,
        "speed_limit_kmh": speed_limit,
    }


def simulator_from_flags(spec: SimulatorSpec, simulator: str | None, instances: int | None) -> SimulatorSpec:
    """Naming the file's own kind keeps its options."""
    if simulator and simulator.strip().lower() != spec.kind:
        spec = simulator_from_flag(simulator)
    return changed(spec, {"instances": instances})


def with_simulator_flags(
    campaign: BaseCampaign, simulator: str | None, instances: int | None
) -> BaseCampaign:
    """The campaign with `--simulator` and `--instances`, which only driving has a use for."""
    if isinstance(campaign, Campaign):
        campaign = campaign.model_copy(
            update={"simulator": simulator_from_flags(campaign.simulator, simulator, None)}
        )
        return campaign.with_simulators(lambda spec: changed(spec, {"instances": instances}))
    if simulator or instances:
        raise InputError(f"Track {campaign.track} uses no simulators; leave out --simulator and --instances.")
    return campaign


def agent_from_flag(text: str | None) -> Any:
    """Read `--agent`: a name, or a YAML mapping."""
    try:
        return yaml.safe_load(text) if text and text.lstrip().startswith("{") else text
    except yaml.YAMLError as error:
        raise InputError(f"--agent: not valid YAML: {' '.join(str(error).split())}") from None
