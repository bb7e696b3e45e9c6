"""A folder of files, on a disk or in S3, in which a file appears whole or not at all."""

import os
import re
import shutil
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from farm.core.errors import InputError


def is_uri(location: str) -> bool:
    """Whether a location names object storage, not a path."""
    return "://" in location


def absolute(location: str | os.PathLike[str]) -> str:
    """A location that means the same in every process on this machine."""
    text = os.fspath(location)
    return text.rstrip("/") if is_uri(text) else str(Path(text).expanduser().resolve())


def shown(location: str) -> str:
    """A location, or a text with some, without the credentials that a URI may hold."""
    return re.sub(r"(?<=://)[^/@\s]*@", "", location)


def storage_variables() -> dict[str, str]:
    """This process's settings for S3, which an actor needs to reach the same results."""
    return {name: value for name, value in os.environ.items() if name.startswith("AWS_")}


class Store:
    """Names are relative to the folder and use `/`."""

    def __init__(self, location: str | os.PathLike[str]) -> None:
        self.location = absolute(location)
        self.path = None if is_uri(self.location) else Path(self.location)
        if self.path:
            self.filesystem, self._root = fs.LocalFileSystem(), self.path.as_posix()
        else:
            self.filesystem, self._root = _open_s3(self.location)

    def __str__(self) -> str:
        return shown(self.location)

    def full_name(self, name: str) -> str:
        """The name that `filesystem` knows a file by."""
        return f"{self._root}/{name}" if name else self._root

    def exists(self, name: str) -> bool:
        """Whether a file or folder is there."""
        return self.filesystem.get_file_info(self.full_name(name)).type != fs.FileType.NotFound

    def names(self, folder: str = "") -> list[str]:
        """Every file below a folder, in order, but for half-written ones and the lock."""
        selector = fs.FileSelector(self.full_name(folder), recursive=True, allow_not_found=True)
        found = (info for info in self.filesystem.get_file_info(selector) if info.is_file)
        return sorted(
            info.path[len(self._root) + 1 :] for info in found if not info.base_name.startswith(".farm-")
        )

    def names_beginning(self, prefix: str) -> list[str]:
        """The files at the top of the folder whose names begin so."""
        found = self.filesystem.get_file_info(fs.FileSelector(self._root, allow_not_found=True))
        return [info.base_name for info in found if info.base_name.startswith(prefix)]

    def written_at(self, name: str) -> float:
        """When a file was last written, by the storage's own clock."""
        if (nanoseconds := self.filesystem.get_file_info(self.full_name(name)).mtime_ns) is None:
            raise FileNotFoundError(name)
        return nanoseconds / 1e9

    def is_empty(self) -> bool:
        """Whether results may go here without touching anything."""
        if self.path and self.path.exists():
            return self.path.is_dir() and all(
                entry.name.startswith(".farm-") for entry in self.path.iterdir()
            )
        return not self.names()

    def read(self, name: str) -> bytes:
        """A file's content."""
        with self.filesystem.open_input_stream(self.full_name(name), compression=None) as stream:
            return stream.read()

    def write(self, name: str, data: bytes | pa.Buffer) -> None:
        """Create or replace a file atomically."""
        if not self.path:
            with self.filesystem.open_output_stream(self.full_name(name), compression=None) as stream:
                stream.write(data)
            return
        target = self.path / name
        target.parent.mkdir(parents=True, exist_ok=True)
        # Parquet readers pass over names that start with a dot.
        draft = target.with_name(f".farm-draft-{target.name}")
        try:
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        except OSError:
            draft.unlink(missing_ok=True)
            raise

    def move(self, name: str, new_name: str) -> None:
        """Give a file another name."""
        if self.path:
            (self.path / new_name).parent.mkdir(parents=True, exist_ok=True)
        self.filesystem.move(self.full_name(name), self.full_name(new_name))

    def delete(self, name: str) -> None:
        """Remove a file, if it is there."""
        if self.exists(name):
            self.filesystem.delete_file(self.full_name(name))

    def delete_if_empty(self, folder: str) -> None:
        """Remove a folder on disk that holds no file, and the folders that it leaves empty."""
        if self.path and self.exists(folder) and not self.names(folder):
            for inner in (self.path / folder).iterdir():
                shutil.rmtree(inner)
            os.removedirs(self.path / folder)

    def disk_bytes(self) -> tuple[int | None, int | None]:
        """The free and total size of the disk; None in object storage."""
        if not self.path or not self.path.exists():
            return None, None
        usage = shutil.disk_usage(self.path)
        return usage.free, usage.total


def _open_s3(uri: str) -> tuple[fs.FileSystem, str]:
    if not uri.startswith("s3://"):
        raise InputError(f"{shown(uri)}: results go to a path or an s3:// URI.")
    if "AWS_ACCESS_KEY_ID" in os.environ or "@" in uri:
        # Only a machine that relies on its cloud role has a reason to ask the metadata service.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    own_server = {"AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} & os.environ.keys()
    if own_server and "region=" not in uri:
        # Without a region, Arrow would ask Amazon about a bucket that isn't Amazon's.
        region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or "us-east-1"
        uri += f"{'&' if '?' in uri else '?'}region={region}"
    try:
        filesystem, root = fs.FileSystem.from_uri(uri)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{shown(uri)}: {error}") from None
    return filesystem, root.rstrip("/")
