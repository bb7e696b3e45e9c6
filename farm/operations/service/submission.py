"""A campaign with its files, as it travels from an author's machine to a standing farm."""

import io
import json
import zipfile
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.bundle import bundle, unbundle
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.paths import moved
from farm.engine.planning.loading import campaign_from
from farm.operations.service.server import MAX_BODY_BYTES

_INDEX = "submission.json"


def pack(campaign: BaseCampaign) -> bytes:
    """Zip the campaign and its files. The simulator is the farm's, so it stays."""
    paths = campaign.needed_files()
    places = {path: f"{number}/{Path(path).name or 'root'}" for number, path in enumerate(paths)}
    named = {}
    if isinstance(campaign, Campaign) and "simulator" in campaign.model_fields_set:
        named = campaign.simulator.portable_options(only_given=True)
    move = moved(places)
    index = {
        "campaign": campaign.with_paths(lambda path: Path(move(path)).as_posix()).model_dump(
            mode="json", exclude={"simulator"}
        ),
        "simulator": named,
        "folders": [place for path, place in places.items() if Path(path).is_dir()],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_INDEX, json.dumps(index))
        for path, place in places.items():
            archive.writestr(place, bundle(path) if Path(path).is_dir() else Path(path).read_bytes())
            if buffer.tell() > MAX_BODY_BYTES:
                raise InputError(
                    f"{path}: with this the job has over {MAX_BODY_BYTES // 2**20} MB, its limit."
                )
    return buffer.getvalue()


def unpack(data: bytes, folder: Path, simulator: SimulatorSpec) -> BaseCampaign:
    """Put the files in a folder, and return the campaign on the farm's simulator."""
    unbundle(data, folder)
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        values, named, folders = dict(index["campaign"]), dict(index["simulator"]), set(index["folders"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError("The request is not a job from `farm submit`.") from None
    ours = simulator.portable_options()
    for key, value in named.items():
        if ours.get(key) != value and key not in simulator.installed_paths:
            theirs = f"the simulator {value}" if key == "kind" else f"another {key} for the simulator"
            raise InputError(
                f"The campaign names {theirs}, but this farm runs {simulator.label} and has one "
                "configuration for everyone. Remove `simulator:` from the campaign to use the farm's."
            )
    for file in list(folder.glob("*/*")):
        if file.relative_to(folder).as_posix() in folders and file.is_file():
            zipped = file.read_bytes()
            file.unlink()
            unbundle(zipped, file)
    campaign = campaign_from(values, "The campaign", folder)
    return (
        campaign.model_copy(update={"simulator": simulator}) if isinstance(campaign, Campaign) else campaign
    )
