"""A campaign with its files, as it travels from an author's machine to a standing farm."""

import io
import json
import zipfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.engine.bundle import Room, bundle, unbundle
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.paths import moved
from farm.engine.hosting import OfferedSimulator
from farm.engine.planning.loading import campaign_from
from farm.engine.track import hosting_of

MAX_BYTES = 512 * 2**20

_INDEX = "submission.json"
FINAL = "final.zip"
_NO_JOB = "The request is not a job from `farm submit`, or that command needs an upgrade."


def pack(campaign: BaseCampaign, final: BaseCampaign | None = None) -> bytes:
    """Zip the campaign and its files, and a competition's `final`. Simulators are only named."""
    paths = campaign.needed_files()
    places = {path: f"{number}/{Path(path).name or 'root'}" for number, path in enumerate(paths)}
    move = moved(places)
    index = {
        "campaign": campaign.with_paths(lambda path: Path(move(path)).as_posix()).model_dump(
            mode="json", exclude={"simulator": True, "setups": {"__all__": {"simulator"}}}
        ),
        **hosting_of(campaign).simulators_named(campaign),
        "folders": [place for path, place in places.items() if Path(path).is_dir()],
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_INDEX, json.dumps(index))
        if final:
            archive.writestr(FINAL, pack(final))
        for path, place in places.items():
            archive.writestr(place, bundle(path) if Path(path).is_dir() else Path(path).read_bytes())
            if buffer.tell() > MAX_BYTES:
                raise InputError(f"{path}: with this the job has over {MAX_BYTES // 2**20} MB, its limit.")
    return buffer.getvalue()


def unpack(
    data: bytes,
    folder: Path,
    simulators: Sequence[OfferedSimulator],
    check: Callable[[dict[str, Any]], None] | None = None,
    max_bytes: int = MAX_BYTES,
) -> BaseCampaign:
    """Put the files in a folder, and return the campaign on the farm's simulators.

    `check` may refuse its values before they are loaded, which on some tracks reads the files that it names.
    """
    unbundle(data, folder, room := Room(max_bytes))
    try:
        index = json.loads((folder / _INDEX).read_bytes())
        values, folders = dict(index["campaign"]), set(index["folders"])
    except (OSError, ValueError, LookupError, TypeError):
        raise InputError(_NO_JOB) from None
    for file in list(folder.glob("*/*")):
        if file.relative_to(folder).as_posix() in folders and file.is_file():
            zipped = file.read_bytes()
            file.unlink()
            room.bytes += len(zipped)
            unbundle(zipped, file, room)
    if check:
        check(values)
    campaign = campaign_from(values, "The campaign", folder)
    try:
        return hosting_of(campaign).on_simulators(campaign, index, simulators)
    except (LookupError, TypeError, AttributeError):
        raise InputError(_NO_JOB) from None
