"""A file system of a fixed size for a sandbox, which any user can make."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from farm.core.errors import FarmError

MAX_FILES = 100_000

_BLOCK_BYTES = 4096
# In the disk's own mount namespace it covers this folder, which no sandbox shows.
_MOUNT = Path("/sys")
_NAMESPACES = "--unshare-user --uid 0 --gid 0 --cap-add ALL --dev-bind / /"


class Disk:
    """It lies in memory, in namespaces that only this object holds, so a killed owner leaves nothing.

    The owner reaches it at `path`, also after the sandbox has ended. A command that begins with `entering` is
    in its namespaces. Bubblewrap's own `--size` is missing in Ubuntu 22.04's, and doesn't limit the files.
    """

    def __init__(self, size_bytes: int) -> None:
        self.size_bytes = size_bytes
        mount = f"mount -t tmpfs -o size={size_bytes},nr_inodes={MAX_FILES} tmpfs {_MOUNT}"
        command = [program("bwrap"), *_NAMESPACES.split(), "/bin/sh", "-c", f"{mount} && echo $$ && read _"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env={}, cwd="/", start_new_session=True
        ) as maker:
            assert maker.stdout and maker.stderr
            if not (pid := maker.stdout.readline().decode().strip()):
                said = maker.stderr.read().decode(errors="replace").strip()
                raise FarmError(f"This machine has no sandbox: {said.rstrip('.')}.")
            names = (f"root{_MOUNT}", "ns/user", "ns/mnt")
            self._held = [os.open(f"/proc/{pid}/{name}", os.O_RDONLY) for name in names]
        self.path, user, mounts = (Path(f"/proc/{os.getpid()}/fd/{number}") for number in self._held)
        self.entering = [program("nsenter"), f"--user={user}", f"--mount={mounts}", "--preserve-credentials"]

    def as_entered(self, path: Path) -> Path:
        """A path of the owner's, for a command that has entered."""
        return _MOUNT / path.relative_to(self.path) if path.is_relative_to(self.path) else path

    def used_bytes(self) -> int:
        """What its files take."""
        return shutil.disk_usage(self.path).used

    def is_full(self) -> bool:
        """Whether it has no room for another byte, or another file."""
        state = os.statvfs(self.path)
        return not (state.f_bavail and state.f_favail)

    def close(self) -> None:
        """Drop it with all that it holds."""
        while self._held:
            os.close(self._held.pop())


def program(name: str) -> str:
    """The path of a program that sandboxes need."""
    if not (path := shutil.which(name)):
        raise FarmError(f"This machine has no sandbox: the program `{name}` is not installed.")
    return path


def bytes_in(folder: Path) -> int:
    """What a folder's files take, each at least a block. Links are not followed."""
    total = 0
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(OSError):
                total += max(_BLOCK_BYTES, Path(parent, name).lstat().st_size)
    return total
