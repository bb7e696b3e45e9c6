"""The source files of the classes under test, for the report to show their gaps in."""

import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from farm.core.errors import FarmError
from farm.java.campaign import JavaCampaign, Subject
from farm.java.jvm.jdk import Jdk
from farm.java.jvm.maven import resolve
from farm.java.target import Target, classpath_of, find_target, members


def class_sources(campaign: JavaCampaign, jdk: Jdk) -> Iterator[tuple[str, str, bytes]]:
    """The subject, class and source of each that has one: in the subject's `sources`, or else from Maven."""
    for name, subject in campaign.subjects.items():
        classpath = [*classpath_of(campaign.assessment), *classpath_of(subject)]
        places: dict[Path, Path | zipfile.Path | None] = {}
        for class_name in subject.classes:
            target = find_target(class_name, classpath, jdk)
            if target.home not in places:
                places[target.home] = _sources_of(subject, target.home)
            file = f"{class_name.partition('$')[0].replace('.', '/')}.java"
            if (place := places[target.home]) and not _is_for_later_jdk(target) and (place / file).is_file():
                yield name, class_name, (place / file).read_bytes()


def _sources_of(subject: Subject, home: Path) -> Path | zipfile.Path | None:
    if subject.sources and Path(subject.sources).is_dir():
        return Path(subject.sources)
    for group, artifact, version, *_ in (text.split(":") for text in subject.maven):
        if home.name == f"{artifact}-{version}.jar":
            with suppress(FarmError, zipfile.BadZipFile):  # Not every library publishes them.
                return zipfile.Path(resolve([f"{group}:{artifact}:{version}:sources"], dependencies=False)[0])
    return None


def _is_for_later_jdk(target: Target) -> bool:
    """Then its lines are not those of the plain source."""
    file = f"{target.name.replace('.', '/')}.class"
    return target.home.is_file() and members(target.home, target.jdk)[file] != file
