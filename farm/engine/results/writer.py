"""The writer of a results folder."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from tempfile import NamedTemporaryFile
from types import TracebackType
from typing import Any, Generic, Self, TypeVar

from farm.core.errors import InputError
from farm.engine.campaign.runs import RunKey
from farm.engine.results import layout
from farm.engine.results.damage import Damage, set_aside
from farm.engine.results.folder import BaseFolder
from farm.engine.results.lock import FolderLock
from farm.engine.results.manifest import FORMAT_VERSION, read_manifest, write_manifest
from farm.engine.results.run_files import BaseRunFiles
from farm.engine.results.runs import RunRecord
from farm.engine.results.store import Store
from farm.engine.results.upgrade import upgrade

Files = TypeVar("Files", bound=BaseRunFiles)


def require_empty(store: Store) -> None:
    """Refuse a location that already holds anything."""
    try:
        if store.is_empty():
            return
    except OSError as error:
        raise InputError(f"{store}: results can't go here: {error}") from None
    advice = ", or finish it with `farm resume`" if store.exists(layout.MANIFEST) else ""
    raise InputError(
        f"{store}: this already exists and is not an empty folder. Choose another --out{advice}."
    )


def require_writable(store: Store) -> None:
    """Refuse a location that can't take a byte. Nothing is left behind."""
    try:
        if store.path:
            nearest = next(folder for folder in (store.path, *store.path.parents) if folder.exists())
            with NamedTemporaryFile(dir=nearest, prefix=".farm-trial-", buffering=0) as file:
                file.write(b"?")
        else:
            store.write(".farm-trial", b"?")
            store.delete(".farm-trial")
    except OSError as error:
        raise InputError(f"{store}: results can't be written here: {error.strerror or error}.") from None


class BaseWriter(Generic[Files]):
    """Creates or carries on a results folder, and holds its lock.

    The location is empty, or holds the manifest of the same `id`. The runs in `redo` are superseded first.
    As a context manager it flushes and lets go at the end.
    """

    def __init__(self, folder: BaseFolder[Any], files_type: type[Files], redo: Iterable[RunKey] = ()) -> None:
        folder.manifest = folder.manifest | {"format_version": FORMAT_VERSION}
        store, manifest = folder.store, folder.manifest
        self.folder, self._files_type = folder, files_type
        self._runs: dict[RunKey, Files] = {}
        self._lock = FolderLock(store)
        self._require_ours()
        self._lock.acquire()
        try:
            self._require_ours()
            # Listing the folder for each run that begins would slow a campaign of many.
            self._last_numbers = folder.last_numbers()
            # Before the manifest, which may name a new version of the tool that made these runs.
            for key in redo:
                self.supersede(key)
            if not store.exists(layout.MANIFEST) or read_manifest(store) != manifest:
                write_manifest(store, manifest)
            upgrade(folder)
        except BaseException:
            self._lock.release()
            raise

    def run(self, key: RunKey) -> Files:
        """A run's files, carrying on from what is stored."""
        if key not in self._runs:
            self._runs[key] = self._files_type(self.folder, key)
        return self._runs[key]

    def end_run(self, key: RunKey, record: RunRecord) -> None:
        """Write the rest of a run, and how it ended."""
        self.run(key).ending = record
        self._lock.renew()
        self._flush_run(key)

    def supersede(self, key: RunKey) -> None:
        """Move a run's rows to `superseded/`, so that it can start afresh."""
        self.check_run(key)
        self.run(key).flush()
        self._runs.pop(key).supersede()
        self._last_numbers.pop(layout.run_name(key), None)

    def mend(self, damage: Sequence[Damage]) -> None:
        """Set lost files aside. The runs that need them become unfinished, and keep all that is sound."""
        for key in dict.fromkeys(one.key for one in damage):
            own = [one for one in damage if one.key == key]
            if key:
                self._runs.pop(key, None)
                self._files_type.mend(self.folder, key, own)
                self._last_numbers = self.folder.last_numbers()
            else:
                for one in own:
                    set_aside(self.folder.store, one.file)

    def check_run(self, key: RunKey) -> list[Damage]:
        """Mend a run that is about to carry on from its files, and return what it had lost."""
        last = self._last_numbers.get(layout.run_name(key), 0)
        if files := self._runs.get(key):
            files.flush()
            last = files.steps
        damage = self.folder.damage_of(key, last, thorough=True, is_resumed=True)
        self.mend(damage)
        return damage

    def unwritten(self) -> int:
        """How many tests or stages wait for a flush."""
        return sum(files.unwritten for files in self._runs.values())

    def flush(self) -> None:
        """Write everything that is new. After an `OSError` it is all still held, for the next try."""
        self._lock.renew()
        for key in list(self._runs):
            self._flush_run(key)

    def tick(self) -> None:
        """Like `flush`, but what is new may wait for a later tick."""
        self._lock.renew()
        for key, files in list(self._runs.items()):
            files.tick()
            if files.ending:
                del self._runs[key]

    def release(self) -> None:
        """Let go of the folder, without writing."""
        with suppress(OSError):
            self._lock.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        try:
            self.flush()
        finally:
            self.release()

    def _flush_run(self, key: RunKey) -> None:
        self._runs[key].flush()
        if self._runs[key].ending:
            del self._runs[key]

    def _require_ours(self) -> None:
        store = self.folder.store
        if not store.exists(layout.MANIFEST) or read_manifest(store).get("id") != self.folder.manifest["id"]:
            require_empty(store)
