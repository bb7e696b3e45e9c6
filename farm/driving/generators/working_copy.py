"""The private copy that an old-style tool runs in, because some write beside their source."""

import linecache
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from farm.core.errors import InputError
from farm.engine.bundle import contents, copy_folder

# Frenetic notes the newest entry here after each test, and fails if there is none.
_SIMULATION_FOLDER = "simulations/beamng_executor/sim_farm"
# For each copy in use, what keeps its output.
_in_use: list[Callable[[], None]] = []


@contextmanager
def working_copy(folder: Path | None, make_dir: Callable[[], Path]) -> Iterator[Path]:
    """Copy a folder, if any, under its own name. Files that the tool writes there end up in `make_dir()`."""
    with tempfile.TemporaryDirectory(prefix="farm-tool-", ignore_cleanup_errors=True) as parent:
        copy = Path(parent).resolve() / ((folder and folder.name) or "tool")
        if folder:
            copy_folder(folder, copy)
            # In the old pipeline the folder above was the working one, so paths begin with this one's name.
            with suppress(OSError):
                (copy / copy.name).symlink_to(".")
        (copy / _SIMULATION_FOLDER).mkdir(parents=True, exist_ok=True)
        with keeping(partial(_keep_output, copy, _stamps(copy), make_dir)):
            try:
                yield copy
            except Exception:
                _remember_sources(copy)
                raise


@contextmanager
def keeping(keep: Callable[[], None]) -> Iterator[None]:
    """Call what keeps a tool's output after the block, and on `keep_output_now`."""
    _in_use.append(keep)
    try:
        yield
    finally:
        _in_use.pop()()


def keep_output_now() -> None:
    """Keep what the tool has written so far, before its process is ended without unwinding."""
    for keep in list(_in_use):
        keep()


def _remember_sources(copy: Path) -> None:
    """Cache the copy's source, for a traceback printed once it is gone. Without a time it stays cached."""
    for name in map(str, copy.rglob("*.py")):
        linecache.cache[name] = (0, None, linecache.getlines(name), name)


def _stamps(folder: Path) -> set[tuple[Path, int, int]]:
    files = ((entry, (folder / entry).stat()) for entry in contents(folder) if (folder / entry).is_file())
    return {(entry, status.st_mtime_ns, status.st_size) for entry, status in files}


def _keep_output(copy: Path, before: set[tuple[Path, int, int]], make_dir: Callable[[], Path]) -> None:
    try:
        for entry, _, _ in _stamps(copy) - before:
            target = make_dir() / entry
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # The tool may still be at work.
                shutil.copyfile(copy / entry, target)
    except (FileNotFoundError, InputError) as error:
        logging.getLogger(__name__).warning("Not all files that the tool wrote were kept: %s", error)
