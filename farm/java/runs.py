"""One run of a campaign, stage by stage, and what must be at hand before any starts."""

import hashlib
import tempfile
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import FarmError, InputError
from farm.core.sandbox.tree import Sandbox
from farm.engine.campaign.checking import errors_at
from farm.engine.campaign.runs import RunKey
from farm.engine.results.stages import Rows
from farm.java.assessment.bench import Bench
from farm.java.assessment.stages import STAGES
from farm.java.campaign import JavaCampaign, JavaTool
from farm.java.generation.built_in import evosuite_jar
from farm.java.generation.stage import classpath_for_tests, generate, tool_digest
from farm.java.generation.task import Task
from farm.java.jvm import toolkit
from farm.java.jvm.cache import digest_of
from farm.java.jvm.jdk import Jdk
from farm.java.results.folder import labelled
from farm.java.target import Target, classpath_of, find_target


class Pins(NamedTuple):
    """What every node must find the same: the JDK's version, and each subject's jars by name and SHA-256."""

    java: int
    jars: dict[str, list[tuple[str, str]]]


def pin(campaign: JavaCampaign) -> Pins:
    """Fetch all jars, and find every class. Raises `InputError` for what is missing."""
    jdk = toolkit.require(campaign.java_wanted)
    with errors_at("assessment"):
        extra = classpath_of(campaign.assessment)
    jars = {}
    for name, subject in campaign.subjects.items():
        with errors_at(f"subjects.{name}"):
            if not (classpath := [*extra, *classpath_of(subject)]):
                raise InputError("Say where its classes are, with `maven` or `classpath`.")
            for class_name in subject.classes:
                find_target(class_name, classpath, jdk)
        jars[name] = _digests(classpath)
    return Pins(jdk.version, jars)


def versions(campaign: JavaCampaign, label: str | None = None) -> dict[str, str]:
    """A digest for each tool of all that its results rest on: itself, the subjects, and what measures them.

    With a stored `label`, they compare with those of its folder.
    """
    pins, digests = pin(campaign), {}
    rest = (
        label or toolkit.label(pins.java),
        {name: [digest for _, digest in jars] for name, jars in pins.jars.items()},
    )
    for name, tool in campaign.tools.items():
        with errors_at(f"tools.{name}"):
            own = tool_digest(tool, toolkit.require(pins.java))
        digests[name] = hashlib.sha256(repr((own, rest)).encode()).hexdigest()
    return digests


def run_stage(
    stage: str,
    campaign: JavaCampaign,
    pins: Pins,
    key: RunKey,
    rows: Rows,
    scratch: Path,
    sandboxed: bool = False,
    job: str = "",
) -> Rows:
    """Carry out a stage after those that gave `rows`."""
    cell, tool, jdk = campaign.cell(key.setup), campaign.tools[key.tool], toolkit.require(pins.java)
    subject = campaign.subjects[cell.subject]
    extra, own = classpath_of(campaign.assessment), classpath_of(subject)
    _require_pinned([*extra, *own], pins.jars[cell.subject])
    folder = Path(tempfile.mkdtemp(dir=scratch))
    if stage == "generation":
        target = find_target(cell.class_name, own or extra, jdk)
        sandbox = _sandbox(tool, target, jdk, subject.sources, job) if sandboxed else None
        setup, seed = campaign.setups[cell.setup], campaign.seed_of(key)
        task = Task(target, subject.sources, setup, jdk, seed, folder, sandbox)
        return labelled(generate(tool, task), campaign, key)
    target = find_target(cell.class_name, [*extra, *own], jdk)
    sandbox = _sandbox(tool, target, jdk, folder, job) if sandboxed else None
    for_tests = classpath_for_tests(tool, rows, jdk, folder)
    bench = Bench(target, jdk, for_tests, campaign.assessment, folder, sandbox)
    return labelled(STAGES[stage](bench, rows), campaign, key)


def _sandbox(tool: JavaTool, target: Target, jdk: Jdk, folder: str | Path | None, job: str) -> Sandbox:
    """It shows the tool, the class and one more folder. Nothing that a tool has said is added to that."""
    paths = [*toolkit.beside_tests(jdk), *target.classpath, target.variant("original").parent]
    paths += [evosuite_jar(tool, jdk)] if tool.builtin == "evosuite" else map(Path, tool.paths().values())
    return Sandbox([*paths, Path(folder)] if folder and Path(folder).exists() else paths, job=job)


def _digests(classpath: list[Path]) -> list[tuple[str, str]]:
    return [(entry.name, digest_of(entry)) for entry in classpath]


def _require_pinned(classpath: list[Path], pinned: list[tuple[str, str]]) -> None:
    # Folders aren't compared: on the way to another node they lose what is no part of a tool, such as `.git`.
    for name, digest in _digests([entry for entry in classpath if entry.is_file()]):
        if (name, digest) not in pinned:
            raise FarmError(f"{name} on this machine is not the jar that the campaign began with.")
