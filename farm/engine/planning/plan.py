"""A checked campaign, with the folder that its results go to."""

import os
import re
import time
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.engine.campaign.base import BaseCampaign
from farm.engine.campaign.runs import RunKey
from farm.engine.results.damage import Damage
from farm.engine.results.layout import safe_name
from farm.engine.results.manifest import Manifest, new_manifest, planned_runs, track_of
from farm.engine.results.store import Store, absolute
from farm.engine.results.writer import require_empty, require_writable
from farm.engine.track import Track, find_track


@dataclass(frozen=True)
class Plan:
    """What one job is to do, and where its results go.

    `redo` has the runs whose stored rows are superseded before anything starts. `finished_tools` have nothing
    left to do, so their files need no longer exist. `damage` has the folder's lost files.
    """

    location: str
    manifest: Manifest
    campaign: BaseCampaign
    redo: list[RunKey] = field(default_factory=list)
    finished_tools: frozenset[str] = frozenset()
    damage: list[Damage] = field(default_factory=list)

    @classmethod
    def from_manifest(cls, location: str, manifest: Manifest) -> "Plan":
        """The plan that a manifest was made for."""
        model = find_track(track_of(manifest)).campaign_model
        return cls(location, manifest, model.model_validate(manifest["campaign"]))

    @property
    def track(self) -> Track[Any]:
        """The campaign's track."""
        return find_track(self.campaign.track)

    def describe(self) -> str:
        """What `--dry-run` says."""
        campaign, runs = self.campaign, planned_runs(self.manifest)
        tools, setups = count_of(len(campaign.tools), "tool"), count_of(len(campaign.setups), "setup")
        lines = [
            f"Campaign {campaign.name} is valid. Nothing was run or written.",
            f"Runs:          {len(runs)} ({tools}, {setups})",
        ]
        return "\n".join([*lines, *self.track.estimate(campaign, runs)])


def plan_campaign(
    campaign: BaseCampaign, out: str | os.PathLike[str] | None, shard: str | None = None
) -> Plan:
    """Check everything that can be checked without running. Nothing is written."""
    track = find_track(campaign.track)
    digests = track.check(campaign)
    campaign = campaign.pinned()
    location = absolute(out) if out else _new_folder(campaign.name, shard)
    require_empty(Store(location))
    require_writable(Store(location))
    manifest = new_manifest(campaign, share_of(campaign, shard), digests)
    return Plan(location, manifest | {"shard": shard, "identities": track.identities(campaign)}, campaign)


def share_of(campaign: BaseCampaign, shard: str | None) -> list[RunKey]:
    """The runs of a shard such as `2/6`.

    They are dealt like cards, one tool and setup after another, so shards differ by at most one run in all
    and in each tool and setup.
    """
    if shard is None:
        return campaign.runs()
    parts = re.fullmatch(r"\s*(\d{1,6})\s*/\s*(\d{1,6})\s*", shard)
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise InputError(f"--shard {shard}: write it like 2/6, the second of six; the first is 1/6.")
    dealt = sorted(campaign.runs(), key=lambda key: (key.setup, key.tool, key.repetition))
    hand = set(dealt[int(parts[1]) - 1 :: int(parts[2])])
    return [key for key in campaign.runs() if key in hand]


def _new_folder(name: str, shard: str | None) -> str:
    stem = "-".join([safe_name(name), time.strftime("%Y%m%d-%H%M%S"), *([safe_name(shard)] if shard else [])])
    candidates = (Path("results", stem + (f"-{number}" if number > 1 else "")) for number in count(1))
    return absolute(next(folder for folder in candidates if not folder.exists()))
