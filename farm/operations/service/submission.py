"""A campaign with its files, as it travels from an author's machine to a standing farm."""

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.bundle import bundle, unbundle
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.paths import moved
from farm.engine.planning.loading import campaign_from

MAX_BYTES = 512 * 2**20

_INDEX = "submission.json"


def pack(campaign: BaseCampaign) -> bytes:
    """Zip the campaign and its files. Simulators are the farm's, so they are only named."""
    paths = campaign.needed_files()
    places = {path: f"{number}/{Path(path).name or 'root'}" for number, path in enumerate(paths)}
    named, named_by_setups = {}, {}
    if isinstance(campaign, Campaign):
        if "simulator" in campaign.model_fields_set:
            named = campaign.simulator.portable_options(only_given=True)
        own = {name: setup.simulator for name, setup in campaign.setups.items() if setup.simulator}
        named_by_setups = {name: spec.portable_options(only_given=True) for name, spec in own.items()}
    move = moved(places)
    index = {
        "campaign": campaign.with_paths(lambda path: Path(move(path)).as_posix()).model_dump(
            mode="json", exclude={"simulator": True, "setups": {"__all__": {"simulator"}}}
        ),
        "simulator": named,
        "setup_simulators": named_by_setups,
        "folders": [place for path, place in places.items() if Path(path).is_dir()],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_INDEX, json.dumps(index))
        for path, place in places.items():
            archive.writestr(place, bundle(path) if Path(path).is_dir() else Path(path).read_bytes())
            if buffer.tell() > MAX_BYTES:
                raise InputError(f"{path}: with this the job has over {MAX_BYTES // 2**20} MB, its limit.")
    return buffer.getvalue()


def unpack(
    data: bytes,
    folder: Path,
    simulators: Sequence[SimulatorSpec],
    check: Callable[[dict[str, Any]], None] | None = None,
) -> BaseCampaign:
    """Put the files in a folder, and return the campaign on the farm's simulators.

    `check` may refuse its values before they are loaded, which on some tracks reads the files that it names.
    """
    unbundle(data, folder)
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        values, named, folders = dict(index["campaign"]), dict(index["simulator"]), set(index["folders"])
        named_by_setups = {name: dict(one) for name, one in dict(index["setup_simulators"]).items()}
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(
            "The request is not a job from `farm submit`, or that command needs an upgrade."
        ) from None
    for file in list(folder.glob("*/*")):
        if file.relative_to(folder).as_posix() in folders and file.is_file():
            zipped = file.read_bytes()
            file.unlink()
            unbundle(zipped, file)
    if check:
        check(values)
    campaign = campaign_from(values, "The campaign", folder)
    if not isinstance(campaign, Campaign):
        return campaign
    # Whatever a request holds, only the operator's own simulators are ever run.
    own = {name: _offered(one, simulators) for name, one in named_by_setups.items()}
    setups = {name: setup.replacing(simulator=own.get(name)) for name, setup in campaign.setups.items()}
    return campaign.model_copy(update={"simulator": _offered(named, simulators), "setups": setups})


def _offered(named: dict[str, Any], simulators: Sequence[SimulatorSpec]) -> SimulatorSpec:
    """The first of the farm's simulators that has every option which a campaign names."""
    differences = []
    for spec in simulators:
        ours = spec.portable_options()
        differences.append(
            [key for key in named if ours.get(key) != named[key] and key not in spec.installed_paths]
        )
        if not differences[-1]:
            return spec
    key = min(differences, key=lambda keys: ("kind" in keys, len(keys)))[0]
    theirs = f"the simulator {named[key]}" if key == "kind" else f"another {key} for the simulator"
    labels = " and ".join(spec.label for spec in simulators)
    raise InputError(
        f"The campaign names {theirs}, but this farm runs {labels} and has "
        "one configuration for everyone. Remove `simulator:` from the campaign to use the farm's."
    )
