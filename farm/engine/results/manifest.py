"""`manifest.json`: what a results folder holds, and how to make it again."""

import json
import platform
import uuid
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from farm.core.errors import InputError
from farm.engine.campaign.base import DEFAULT_TRACK, BaseCampaign
from farm.engine.campaign.runs import RunKey
from farm.engine.results.layout import MANIFEST
from farm.engine.results.store import Store

# Version 1 has no `track` in its campaign, and is read as driving.
FORMAT_VERSION = 3

Manifest = dict[str, Any]


def new_manifest(
    campaign: BaseCampaign,
    runs: list[RunKey] | None = None,
    sources: dict[str, str] | None = None,
    simulator: str | None = None,
) -> Manifest:
    """`runs` defaults to all, and `simulator` to the campaign's label. `sources` has each tool's digest."""
    packages = ("sdc-farm", "ray", "numpy", "numba", "pyarrow")
    return {
        "format_version": FORMAT_VERSION,
        "id": uuid.uuid4().hex,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "simulator": simulator or campaign.simulator_label,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in packages},
        "campaign": campaign.model_dump(mode="json"),
        "sources": sources or {},
        "seeds": [
            key._asdict() | {"seed": campaign.seed_of(key)}
            for key in (campaign.runs() if runs is None else runs)
        ],
    }


def track_of(manifest: Manifest) -> str:
    """The name of the track that the results belong to."""
    return manifest["campaign"].get("track", DEFAULT_TRACK)


def planned_runs(manifest: Manifest) -> list[RunKey]:
    """The runs that the folder holds once it is complete."""
    return [RunKey(row["tool"], row["setup"], row["repetition"]) for row in manifest["seeds"]]


def write_manifest(store: Store, manifest: Manifest) -> None:
    """Create or replace a folder's manifest."""
    store.write(MANIFEST, json.dumps(manifest, indent=1).encode())


def read_manifest(store: Store) -> Manifest:
    """A folder's manifest, if this release can read the folder."""
    if not store.exists(MANIFEST):
        raise InputError(
            f"{store}: not a results folder: it has no {MANIFEST}. `farm import` reads other tools' results."
        )
    try:
        manifest = json.loads(store.read(MANIFEST))
        found = int(manifest["format_version"])
        if found <= FORMAT_VERSION:
            planned_runs(manifest)
            dict(manifest["campaign"])
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())[:300]
        raise InputError(f"{store}/{MANIFEST}: the file is damaged: {cause}") from None
    if found > FORMAT_VERSION:
        raise InputError(
            f"{store}/{MANIFEST}: the format version is {found}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade sdc-farm."
        )
    return manifest
