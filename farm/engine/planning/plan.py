"""A checked campaign, with the folder that its results go to."""

import os
import re
import time
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from pathlib import Path

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.generator.inspection import source_digest
from farm.driving.preflight import check_campaign
from farm.engine.campaign.runs import RunKey
from farm.engine.results.layout import safe_name
from farm.engine.results.manifest import Manifest, new_manifest
from farm.engine.results.store import Store, absolute
from farm.engine.results.writer import require_empty


@dataclass(frozen=True)
class Plan:
    """`redo` has the runs whose stored rows are superseded before anything starts.

    `finished_tools` have nothing left to do, so their files need no longer exist.
    """

    location: str
    manifest: Manifest
    redo: list[RunKey] = field(default_factory=list)
    finished_tools: frozenset[str] = frozenset()

    @cached_property
    def campaign(self) -> Campaign:
        """The manifest's campaign."""
        return Campaign.model_validate(self.manifest["campaign"])


def plan_campaign(campaign: Campaign, out: str | os.PathLike[str] | None, shard: str | None = None) -> Plan:
    """Check everything that can be checked without running. Nothing is written."""
    check_campaign(campaign)
    location = absolute(out) if out else _new_folder(campaign.name, shard)
    require_empty(Store(location))
    manifest = new_manifest(campaign, share_of(campaign, shard), digests_of(campaign))
    return Plan(location, manifest | {"shard": shard})


def digests_of(campaign: Campaign) -> dict[str, str]:
    """The version of each tool's source."""
    return {name: source_digest(tool) for name, tool in campaign.tools.items()}


def share_of(campaign: Campaign, shard: str | None) -> list[RunKey]:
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
