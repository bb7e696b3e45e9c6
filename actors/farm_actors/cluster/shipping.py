"""Carries a user's files to other nodes through Ray's object store. Nothing assumes a shared disk."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import ray

from farm.core import kept_folders
from farm.engine.bundle import bundle, unbundle
from farm.engine.campaign.paths import Convert, moved
from farm_actors.cluster import nodes
from farm_actors.cluster.start import is_local

_MAX_KEPT_BYTES = 5 * 2**30


class ShippedFile(NamedTuple):
    """A file, or a zipped folder."""

    path: str
    is_folder: bool
    digest: str
    content: ray.ObjectRef


class ShippedFiles(NamedTuple):
    """Files as they lie on the node `origin`."""

    origin: str
    entries: tuple[ShippedFile, ...]

    def only(self, paths: Iterable[str]) -> "ShippedFiles":
        """The part that one tool needs."""
        wanted = set(paths)
        return ShippedFiles(self.origin, tuple(entry for entry in self.entries if entry.path in wanted))

    def unpack(self, while_open: ExitStack) -> Convert:
        """Put the files on this node, and return the way from their old paths to their new ones."""
        if nodes.own_id() == self.origin:
            return moved({})
        return moved({entry.path: str(_unpacked(entry, while_open)) for entry in self.entries})


def ship(paths: Iterable[str]) -> ShippedFiles:
    """Pack files and folders. A local farm has no other node, so there it packs nothing."""
    return ShippedFiles(nodes.own_id(), () if is_local() else tuple(map(_packed, sorted(set(paths)))))


def _packed(path: str) -> ShippedFile:
    is_folder = Path(path).is_dir()
    data = bundle(path) if is_folder else Path(path).read_bytes()
    return ShippedFile(path, is_folder, hashlib.sha256(path.encode() + data).hexdigest()[:24], ray.put(data))


def _unpacked(entry: ShippedFile, while_open: ExitStack) -> Path:
    place = nodes.session_folder() / "entries" / entry.digest
    name = Path(entry.path).name or "root"
    try:
        os.utime(place)
    except FileNotFoundError:
        place.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=place.parent))
        if entry.is_folder:
            unbundle(ray.get(entry.content), draft / name)
        else:
            (draft / name).write_bytes(ray.get(entry.content))
        try:
            draft.rename(place)
        except OSError:
            shutil.rmtree(draft)  # Another worker on this node was quicker.
        kept_folders.trim(place.parent, _MAX_KEPT_BYTES)
    while_open.enter_context(kept_folders.in_use(place))
    return place / name
