"""What every stage of one assessment works with, and how it talks to the farm's Java programs."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import FarmError
from farm.core.sandbox.tree import Sandbox
from farm.java.campaign import Assessing
from farm.java.jvm import toolkit
from farm.java.jvm.confinement import Confined, Stopped
from farm.java.jvm.jdk import Jdk
from farm.java.jvm.surroundings import Limits
from farm.java.target import Target

_LIMITS = Limits(memory_bytes=3 * 2**29, disk_bytes=2**29)
_HEAP = "-Xmx512m"
_START_S = 120
# Tests that were written for JDK 8 reach into these, which later JDKs close.
_INTERNALS = [
    f"java.base/{package}=ALL-UNNAMED"
    for package in (
        *("java.io", "java.lang", "java.lang.ref", "java.lang.reflect", "java.math", "java.net", "java.nio"),
        *("java.nio.charset", "java.security", "java.text", "java.time", "java.util", "java.util.regex"),
        *("java.util.concurrent", "java.util.concurrent.atomic", "java.util.concurrent.locks"),
        *("sun.nio.ch", "sun.nio.cs", "sun.reflect.generics.reflectiveObjects", "sun.security.provider"),
    )
]


class Bench(NamedTuple):
    """A class, the JDK, and a scratch folder. `tool_classpath` has what the tool's tests need."""

    target: Target
    jdk: Jdk
    tool_classpath: list[Path]
    settings: Assessing
    scratch: Path
    sandbox: Sandbox | None = None

    @property
    def classpath(self) -> list[Path]:
        """What tests are compiled and run against. A tool's jars come last, so they replace nothing."""
        return [*toolkit.junit(), *self.target.classpath, *self.tool_classpath]

    def internals(self, option: str) -> list[str]:
        """`--add-exports` or `--add-opens` for the JDK's own packages, where they need it."""
        return [f"{option}={package}" for package in _INTERNALS] if self.jdk.version > 8 else []


class Program:
    """One of the farm's Java programs in a JVM and a folder of its own, started and ready for requests."""

    def __init__(self, bench: Bench, classpath: list[Path], *command: str) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        entries = toolkit.joined([*toolkit.beside_tests(bench.jdk), *classpath])
        self.process = Confined(
            bench.jdk.java(_HEAP, "-cp", entries, *command), self._folder, bench.jdk, _LIMITS, bench.sandbox
        )
        try:
            self.receive(_START_S)
        except Stopped as stop:
            self.close()
            raise FarmError(f"A JVM did not start ({stop}). {self.process.log[-1000:]}") from None

    def request(self, *words: object) -> None:
        """Send one request."""
        self.process.send("\t".join(map(str, words)))

    def receive(self, own_deadline: float) -> list[str]:
        """The words of the next message. Raises `Stopped`."""
        while not (line := self.process.read(own_deadline=own_deadline)).startswith("@farm\t"):
            pass
        return line.split("\t")[1:]

    def clear_files(self) -> bool:
        """Delete what tests have written in their working and home folders. Returns whether that worked."""
        try:
            for path in (*(self._folder / "work").iterdir(), *(self._folder / "home").iterdir()):
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink()
        except OSError:
            return False
        return True

    def close(self) -> None:
        """End the JVM, and delete its folder."""
        self.process.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def as_text(word: str) -> str:
    """A word of a message, with its line ends back."""
    return word.replace("\x1f", "\n")
