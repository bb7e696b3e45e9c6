"""A tool's folder as it is shipped to other machines and copied for old-style runs."""

import io
import os
import shutil
import stat
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from farm.core.errors import InputError

MAX_BYTES = 500 * 2**20
MAX_FILES = 20_000

_LEFT_OUT = frozenset(
    {".git", ".hg", ".svn", ".tox", ".nox", ".cache", ".idea", ".hypothesis", ".ipynb_checkpoints"}
    | {"__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", "node_modules"}
    # Where people keep their keys, which must not go to a shared farm with a tool that lies beside them.
    | {".env", ".ssh", ".aws", ".azure", ".gnupg", ".kube", ".docker", ".ray", ".config"}
    | {".netrc", ".pypirc", ".npmrc", ".git-credentials", "tech.key"}
)
# A folder that holds one of these is a virtual environment, a Conda environment or a cache.
_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})


def contents(folder: str | Path, skip: Iterable[str | Path] = ()) -> list[Path]:
    """The files and folders that belong to a tool, relative to its folder, parents first."""
    top = Path(folder).resolve()
    entries: list[Path] = []
    sizes: Counter[str] = Counter()
    total = 0
    for path, size in _walk(top, {(top / path).resolve() for path in skip}, (top,)):
        entries.append(path.relative_to(top))
        sizes[entries[-1].parts[0]] += size
        total += size
        if total > MAX_BYTES or len(entries) > MAX_FILES:
            counts = sizes if total > MAX_BYTES else Counter(entry.parts[0] for entry in entries)
            raise InputError(
                f"{top}: a tool's folder may hold {_limits()}, and '{counts.most_common(1)[0][0]}' takes it "
                "past that. Move the generator and the files that it needs into a folder of their own."
            )
    return entries


def bundle(folder: str | Path, skip: Iterable[str | Path] = ()) -> bytes:
    """Zip a tool's folder, but for the paths in `skip`. The same files give the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for entry in contents(folder, skip):
            path = Path(folder, entry)
            if path.is_dir():
                archive.writestr(zipfile.ZipInfo(f"{entry.as_posix()}/"), b"")
                continue
            info = zipfile.ZipInfo(entry.as_posix())
            info.external_attr = (stat.S_IFREG | (0o755 if path.stat().st_mode & 0o100 else 0o644)) << 16
            try:
                archive.writestr(info, path.read_bytes(), zipfile.ZIP_DEFLATED, compresslevel=1)
            except (OSError, UnicodeError) as error:
                raise InputError(f"{path}: it is in the tool's folder but can't be packed: {error}") from None
    return buffer.getvalue()


class Room:
    """What some bundles may unpack to, together."""

    def __init__(self, max_bytes: int) -> None:
        self._limits = f"{max_bytes / 2**20:g} MB and {MAX_FILES:,} files"
        self.bytes, self._files = max_bytes, MAX_FILES

    def take(self, members: list[zipfile.ZipInfo]) -> None:
        """Raise `InputError` unless a bundle's members fit, with the folders that they lie in."""
        # Reading stops at a member's stated size, so the statement can be trusted.
        self.bytes -= sum(member.file_size for member in members)
        entries: set[PurePosixPath] = set()
        for path in (PurePosixPath(member.filename) for member in members):
            while path.name and path not in entries and len(entries) <= self._files:
                entries.add(path)
                path = path.parent
        self._files -= max(len(entries), len(members))
        if self.bytes < 0 or self._files < 0:
            raise InputError(f"Unpacked, the upload holds more than {self._limits}, which is the limit.")


def unbundle(data: bytes, target: str | Path, room: Room | None = None) -> None:
    """Unpack a bundle into `target`. Nothing is written if a path escapes or a limit is passed."""
    top = Path(target).resolve()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            (room or Room(MAX_BYTES)).take(members)
            paths = [_place(member.filename, top) for member in members]
            top.mkdir(parents=True, exist_ok=True)
            for member, path in zip(members, paths, strict=True):
                _extract(archive, member, path)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"The tool's bundle is damaged: {error}.") from None


def copy_folder(folder: Path, target: Path, skip: Iterable[Path] = ()) -> None:
    """Copy what a bundle would hold, writable even where the original is not."""
    entries = contents(folder, [target, *skip])
    target.mkdir(parents=True)
    for entry in entries:
        if (folder / entry).is_dir():
            (target / entry).mkdir()
            continue
        with suppress(FileNotFoundError):  # A temporary file of something else at work in the folder.
            shutil.copyfile(folder / entry, target / entry)
            (target / entry).chmod((folder / entry).stat().st_mode & 0o777 | 0o600)


def _limits() -> str:
    return f"{MAX_BYTES // 2**20} MB and {MAX_FILES:,} files"


def walk(folder: Path) -> Iterator[tuple[Path, int]]:
    """What `contents` lists, with sizes, however much that is."""
    return _walk(folder, set(), (folder.resolve(),))


def _walk(folder: Path, skipped: set[Path], above: tuple[Path, ...]) -> Iterator[tuple[Path, int]]:
    """Links are followed, since their targets won't exist elsewhere, unless they lead in a circle."""
    for path in sorted(folder.iterdir()):
        if path.name in _LEFT_OUT or not path.exists() or (real := path.resolve()) in skipped:
            continue
        if path.is_file():
            yield path, path.stat().st_size
        elif path.is_dir() and not any(seen.is_relative_to(real) for seen in above) and _belongs(path):
            yield path, 0
            yield from _walk(path, skipped, (*above, real))


def _belongs(folder: Path) -> bool:
    if not os.access(folder, os.R_OK | os.X_OK):
        return False
    names = {path.name for path in folder.iterdir()}
    is_results = "manifest.json" in names and not names.isdisjoint({"tests", "runs"})
    is_results |= "question.json" in names and not names.isdisjoint({"roads", "tools"})  # of `farm compare`
    is_old_results = "generation_stats.csv" in names
    return not (names & _MARKERS or is_results or is_old_results)


def _place(name: str, top: Path) -> Path:
    windows, path = PureWindowsPath(name), top / PurePosixPath(name)
    if windows.anchor or ".." in windows.parts or not path.resolve().is_relative_to(top):
        raise InputError(f"The tool's bundle holds '{name}', which lies outside its folder.")
    return path


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, path: Path) -> None:
    if member.is_dir():
        path.mkdir(parents=True, exist_ok=True)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with archive.open(member) as source, path.open("wb") as sink:
        shutil.copyfileobj(source, sink)
    if member.external_attr >> 16 & 0o100:
        path.chmod(0o755)
