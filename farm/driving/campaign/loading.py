"""Loading a campaign, or only a simulator, where no other track than driving will do."""

from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.paths import anchored_simulator
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.checking import explained
from farm.engine.campaign.document import Lines
from farm.engine.campaign.paths import relative_to
from farm.engine.campaign.section import normal_key
from farm.engine.planning.loading import Source, load_any_campaign, read_campaign_file


def load_campaign(source: Source) -> Campaign:
    """A driving campaign from a file, a preset or a mapping."""
    campaign = load_any_campaign(source)
    if not isinstance(campaign, Campaign):
        raise InputError(
            f"{campaign.name}: this takes a driving campaign, not one of track {campaign.track}."
        )
    return campaign


def simulator_from_flag(text: str) -> SimulatorSpec:
    """Read `--simulator`: a kind, a YAML mapping, or a campaign file whose `simulator:` is taken."""
    lines: Lines = {}
    given: Any = text
    where, folder = "--simulator", Path.cwd()
    try:
        if text.lstrip().startswith("{"):
            given = yaml.safe_load(text)
        elif text.lower().endswith((".yaml", ".yml")):
            values, path, lines = read_campaign_file(text)
            given = next((value for key, value in values.items() if normal_key(key) == "simulator"), values)
            lines |= {keys[1:]: line for keys, line in lines.items() if keys[0] == "simulator"}
            where, folder = str(path), path.resolve().parent
        return anchored_simulator(parse_simulator(given).with_shipped_paths(relative_to(folder)), folder)
    except yaml.YAMLError as error:
        raise InputError(f"{where}: not valid YAML: {' '.join(str(error).split())}") from None
    except ValidationError as error:
        raise explained(error, where, lines) from None
