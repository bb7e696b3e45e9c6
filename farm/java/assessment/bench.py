"""What every stage of one assessment works with, and how it talks to the farm's Java programs."""

import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import FarmError
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.tree import Sandbox
from farm.java.assessment.project import Project
from farm.java.campaign import Assessing
from farm.java.jvm import toolkit
from farm.java.jvm.confinement import Confined, Stopped
from farm.java.jvm.jdk import Jdk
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
    project: Project = Project()

    @property
    def classpath(self) -> list[Path]:
        """What tests are compiled and run against. A tool's jars come last, so they replace nothing."""
        return [*self.own_hamcrest, *toolkit.junit(), *self.target.classpath, *self.tool_classpath]

    @property
    def own_hamcrest(self) -> list[Path]:
        """The subject's Hamcrest 2 or later, which doesn't work behind JUnit's 1.3."""
        return [jar for jar in self.target.classpath if re.match(r"hamcrest-\d", jar.name)]

    def internals(self, option: str) -> list[str]:
        """`--add-exports` or `--add-opens` for the JDK's own packages, where they need it."""
        return [f"{option}={package}" for package in _INTERNALS] if self.jdk.version > 8 else []


class Program:
    """One of the farm's Java programs in a JVM and a folder of its own, started and ready for requests."""

    def __init__(self, bench: Bench, classpath: list[Path], *command: str, with_data: bool = False) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=bench.scratch))
        for name, file in bench.project.data.items() if with_data else ():
            (self._folder / "work" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, self._folder / "work" / name)
        if "pom.xml" in bench.project.data:  # Tests count on the folder that Maven has made.
            (self._folder / "work" / "target").mkdir(parents=True, exist_ok=True)
        self._given = self._files()
        # The time that it took up to the end of its first test, which is what replacing it costs.
        self.first_test_s = 0.0
        entries = toolkit.joined([*bench.own_hamcrest, *toolkit.beside_tests(bench.jdk), *classpath])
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
        """Delete what tests have added to their working and home folders. Returns if all is as before."""
        try:
            files = self._files()
            for name in sorted(files.keys() - self._given.keys(), reverse=True):
                Path(name).rmdir() if files[name] is None else Path(name).unlink()
        except OSError:
            return False
        return self._given.items() <= files.items()

    def _files(self) -> dict[str, int | None]:
        """When each file was last changed; None for a folder."""
        files: dict[str, int | None] = {}
        folders = [str(path) for name in ("work", "home") if (path := self._folder / name).exists()]
        while folders:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    files[entry.path] = None if is_folder else entry.stat(follow_symlinks=False).st_ctime_ns
                    folders += [entry.path] * is_folder
        return files

    def close(self) -> None:
        """End the JVM, and delete its folder."""
        self.process.close()
        shutil.rmtree(self._folder, ignore_errors=True)


def as_text(word: str) -> str:
    """A word of a message, with its line ends back."""
    return word.replace("\x1f", "\n")
