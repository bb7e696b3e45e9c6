"""Jars by their coordinates, through the user's own Maven with its mirrors, proxies and credentials."""

import os
import re
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from farm.core.errors import FarmError, InputError
from farm.core.processes.tree import ProcessTree
from farm.java.jvm.cache import cached
from farm.java.jvm.jdk import find_jdk

_GOAL = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
_PATIENCE_S = 1800
_NO_DEPENDENCIES = (
    "<exclusions><exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion></exclusions>"
)


def parse_coordinates(text: str) -> str:
    """Check `GROUP:ARTIFACT:VERSION[:CLASSIFIER]`."""
    cleaned = text.strip()
    if not re.fullmatch(r"\w[\w.+-]*(:\w[\w.+-]*){2,3}", cleaned, re.ASCII):
        raise InputError(f"'{text}' is not GROUP:ARTIFACT:VERSION, such as com.google.guava:guava:26.0-jre.")
    if cleaned.split(":")[2] in ("LATEST", "RELEASE"):
        raise InputError(f"'{text}' would change over time; name a version.")
    return cleaned


Coordinates = Annotated[str, AfterValidator(parse_coordinates)]


def resolve(coordinates: Sequence[str], dependencies: bool = True) -> list[Path]:
    """The jars with all they need at run time. Maven is asked once; from then on the cache answers."""
    if not coordinates:
        return []
    wanted = [parse_coordinates(text) for text in coordinates]
    folder = cached("jars", (wanted, dependencies), lambda draft: _download(wanted, dependencies, draft))
    return sorted(folder.glob("*/*.jar"))


def _download(coordinates: list[str], dependencies: bool, folder: Path) -> None:
    if not (maven := shutil.which("mvn")):
        raise InputError("This needs Maven: install it, as with `apt install maven`, so that `mvn` runs.")
    (folder / "pom.xml").write_text(_pom(coordinates, dependencies))
    command = [maven, "-B", "-q", _GOAL, "-DincludeScope=runtime", "-Dmdep.outputFile=classpath.txt"]
    variables = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1", **os.environ, "JAVA_HOME": str(find_jdk().home)}
    with (
        (folder / "maven.log").open("wb") as log,
        ProcessTree(command, cwd=folder, env=variables, stdout=log, stderr=subprocess.STDOUT) as tree,
    ):
        if not tree.wait(_PATIENCE_S):
            raise FarmError(f"Maven took over {_PATIENCE_S // 60} minutes for {', '.join(coordinates)}.")
    if tree.returncode:
        said = (folder / "maven.log").read_text(errors="replace")
        cause = " ".join(re.findall(r"\[ERROR\] (.*)", said)[:3]).partition("-> [Help")[0] or said[-500:]
        raise InputError(f"Maven can't get {', '.join(coordinates)}: {' '.join(cause.split())[:700]}")
    # Copied, so that neither a cleaned repository nor a new snapshot changes them; numbered, for their order.
    for number, jar in enumerate((folder / "classpath.txt").read_text().strip().split(os.pathsep)):
        if jar.endswith(".jar"):
            (folder / f"{number:04d}").mkdir()
            shutil.copy(jar, folder / f"{number:04d}")


def _pom(coordinates: list[str], dependencies: bool) -> str:
    tags = ("groupId", "artifactId", "version", "classifier")
    entries = (
        "".join(f"<{tag}>{part}</{tag}>" for tag, part in zip(tags, text.split(":"), strict=False))
        + ("" if dependencies else _NO_DEPENDENCIES)
        for text in coordinates
    )
    return (
        "<project><modelVersion>4.0.0</modelVersion><groupId>sdc-farm</groupId><artifactId>jars</artifactId>"
        "<version>1</version><packaging>pom</packaging><dependencies>"
        + "".join(f"<dependency>{entry}</dependency>" for entry in entries)
        + "</dependencies></project>"
    )
