"""Finding an installed JDK by its major version."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError
from farm.core.processes.tree import ProcessTree

OLDEST = 8
_USUAL_PLACES = (
    "/usr/lib/jvm/*",
    "/Library/Java/JavaVirtualMachines/*/Contents/Home",
    "C:/Program Files/*/jdk*",
    "~/.sdkman/candidates/java/*",
    "~/.jdks/*",
)


class Jdk(NamedTuple):
    """An installed JDK."""

    home: Path
    version: int

    def java(self, *options: str) -> list[str]:
        """The start of a command for a JVM that starts quickly, and behaves alike on every machine."""
        return [
            str(self.home / "bin" / "java"),
            *("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xshare:auto"),
            "-XX:-OmitStackTraceInFastThrow",
            *("-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US", "-Duser.timezone=UTC"),
            "-Djava.awt.headless=true",
            *(["-Djava.security.manager=allow"] if 12 <= self.version < 24 else []),
            *options,
        ]


def find_jdk(version: int | None = None, at_least: int = OLDEST) -> Jdk:
    """The first JDK of that version: in `JAVA_HOME`, on the `PATH`, in `JAVA8_HOME` or a usual place."""
    for home in _homes():
        found = _version_at(home)
        if found and (found == version if version else found >= at_least):
            return Jdk(home, found)
    wanted = f"JDK {version}" if version else f"a JDK, {at_least} or later"
    package = f"openjdk-{version}-jdk-headless" if version else "default-jdk-headless"
    how = (
        "`micromamba create -n jdk8 -c conda-forge openjdk=8`" if version == 8 else f"`apt install {package}`"
    )
    raise InputError(
        f"This needs {wanted}: install it, as with {how}, "
        f"and put it on the PATH or name its folder in JAVA{version or ''}_HOME."
    )


def _homes() -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME"):
        yield Path(home)
    for folder in os.get_exec_path():
        if javac := shutil.which("javac", path=folder):
            yield Path(javac).resolve().parents[1]
    for name, value in sorted(os.environ.items()):
        if re.fullmatch(r"(JAVA|JDK)_?(\d+_HOME|HOME_\d+\w*)", name):
            yield Path(value)
    for pattern in _USUAL_PLACES:
        place = Path(pattern).expanduser()
        if place.is_absolute():
            yield from sorted(Path(place.anchor).glob(str(place.relative_to(place.anchor))))


@cache
def _version_at(home: Path) -> int | None:
    if not (javac := shutil.which("javac", path=home / "bin")):
        return None
    if (home / "release").is_file():
        text = (home / "release").read_text(errors="replace")
    else:
        with ProcessTree([javac, "-version"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as tree:
            text = tree.stdout.read().decode(errors="replace") if tree.stdout else ""
    found = re.search(r'(?:JAVA_VERSION="|javac )(?:1\.)?(\d+)', text)
    return int(found[1]) if found else None
