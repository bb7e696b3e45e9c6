"""A class under test: where it lies, and its instrumented and mutated variants."""

import hashlib
import re
import zipfile
from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import InputError
from farm.java.campaign import Libraries
from farm.java.jvm import toolkit
from farm.java.jvm.cache import cached
from farm.java.jvm.jdk import Jdk
from farm.java.jvm.maven import resolve

_CLASS_FILE_MAGIC = b"\xca\xfe\xba\xbe"
# A class file's major version, less this, is the JDK that it needs.
_VERSION_OFFSET = 44
_MANIFEST = "META-INF/MANIFEST.MF"


class Mutant(NamedTuple):
    """One of PIT's changes to a class. They are numbered from 1, in PIT's order."""

    number: int
    line: int
    method: str
    mutator: str
    description: str


class Target(NamedTuple):
    """A class with its classpath. `home` is the entry that holds it, and `bytecode` what `jdk` would load."""

    name: str
    classpath: list[Path]
    home: Path
    bytecode: bytes
    jdk: Jdk

    def variant(self, name: str | int) -> Path:
        """The class file of `original`, `instrumented`, a mutant's number, or `control`.

        Mutants count the turns of their loops, and `control` is the original that does so too, and tells
        which mutants a test reaches.
        """
        return self._variants() / f"{name}.class"

    def mutants(self) -> list[Mutant]:
        """All of PIT's mutants."""
        lines = (self._variants() / "mutants.tsv").read_text(encoding="utf-8").splitlines()
        rows = (line.split("\t")[1:] for line in lines if line.startswith("mutant\t"))
        return [Mutant(int(number), int(line), *words) for number, line, *words in rows]

    def _variants(self) -> Path:
        def make(folder: Path) -> None:
            (folder / "original.class").write_bytes(self.bytecode)
            mutants = toolkit.analyse(self.jdk, "Variants", folder, self.name, *self.classpath)
            (folder / "mutants.tsv").write_text(mutants, encoding="utf-8")

        versions = self.jdk.version, toolkit.JACOCO, toolkit.PIT, toolkit.source_digest("analysis")
        names = [entry.name for entry in self.classpath]
        return cached("variants", (hashlib.sha256(self.bytecode).digest(), names, versions), make)


def classpath_of(libraries: Libraries) -> list[Path]:
    """The jars and folders, with those from Maven fetched."""
    entries: list[Path] = []
    for path in map(Path, libraries.classpath):
        if not path.exists():
            advice = " Name each jar." if "*" in path.name else ""
            raise InputError(f"{path}: No such jar or folder.{advice}")
        if path.is_file() and not zipfile.is_zipfile(path):
            raise InputError(f"{path}: This is neither a jar nor a folder of classes.")
        entries.append(path)
    return entries + resolve(libraries.maven)


def find_target(name: str, classpath: Sequence[Path], jdk: Jdk) -> Target:
    """The first class of that name on the classpath, if the JDK can run it."""
    if name.startswith(("org.junit.", "junit.", "org.hamcrest.")):
        raise InputError(f"{name} is part of JUnit, which runs the tests, so it can't be mutated.")
    file = name.replace(".", "/") + ".class"
    home = next((entry for entry in classpath if _holds(entry, file, jdk)), None)
    if home is None:
        simple = name.rpartition(".")[2].lower()
        known = [other for entry in classpath for other in classes_in(entry, jdk)]
        alike = [other for other in known if other.lower().replace("$", ".").endswith(f".{simple}")]
        nearest = get_close_matches(name, alike or known, 1, 0 if alike else 0.8)
        raise InputError(f"{name} is not on the classpath." + "".join(f" Did you mean {n}?" for n in nearest))
    bytecode = (home / file if home.is_dir() else zipfile.Path(home, members(home, jdk)[file])).read_bytes()
    if not bytecode.startswith(_CLASS_FILE_MAGIC):
        raise InputError(f"{home}: {file} is not a class file.")
    if (needs := int.from_bytes(bytecode[6:8]) - _VERSION_OFFSET) > jdk.version:
        raise InputError(f"{name} is compiled for JDK {needs}, and can't run on JDK {jdk.version}.")
    return Target(name, list(classpath), home, bytecode, jdk)


def classes_in(entry: Path, jdk: Jdk) -> list[str]:
    """The names of the classes in a jar or folder."""
    if entry.is_dir():
        files = [file.relative_to(entry).as_posix() for file in entry.rglob("*.class")]
    else:
        files = [file for file in members(entry, jdk) if file.endswith(".class")]
    return sorted(file.removesuffix(".class").replace("/", ".") for file in files if "-" not in file)


def members(jar: Path, jdk: Jdk) -> dict[str, str]:
    """For each file's name, the member that the JDK takes: of a multi-release jar, the newest it can."""
    return _members(jar, jar.stat().st_mtime_ns, jdk.version)


def _holds(entry: Path, file: str, jdk: Jdk) -> bool:
    return (entry / file).is_file() if entry.is_dir() else file in members(entry, jdk)


@lru_cache(maxsize=64)
def _members(jar: Path, changed_at: int, java: int) -> dict[str, str]:
    with zipfile.ZipFile(jar) as archive:
        names = {name: name for name in archive.namelist()}
        manifest = archive.read(_MANIFEST) if _MANIFEST in names else b""
    if java > 8 and re.search(rb"(?im)^Multi-Release: true\s*$", manifest):
        matches = (re.fullmatch(r"META-INF/versions/(\d+)/(.+)", name) for name in names)
        versioned = sorted((int(found[1]), found[2], found[0]) for found in matches if found)
        names |= {name: member for version, name, member in versioned if version <= java}
    return names
