"""The stage of a run in which the tool writes tests, and the jars that those need."""

import filecmp
import hashlib
from dataclasses import asdict
from pathlib import Path

from farm.core.errors import FarmError, InputError
from farm.engine.results.stages import Rows
from farm.java.assessment.stages import files_in, rows_of
from farm.java.campaign import STORED, JavaTool
from farm.java.generation.built_in import evosuite_jar, run_built_in
from farm.java.generation.runtool import require_runtool, run_runtool, tool_files
from farm.java.generation.task import Task
from farm.java.jvm import toolkit
from farm.java.jvm.cache import digest_of
from farm.java.jvm.jdk import Jdk
from farm.java.suite import MAX_BYTES, read_files, read_suite, write_files

# A stored classpath entry is in the tool's folder, or kept with the run, or else installed on the machine.
_IN_TOOL, _WITH_RUN = "tool:", "run:"


def tool_digest(tool: JavaTool, jdk: Jdk) -> str:
    """The tool's version. Raises `InputError` if it can't run."""
    if tool.runtool:
        require_runtool(folder := Path(tool.runtool))
        files = [(file.as_posix(), digest_of(folder / file)) for file in tool_files(folder)]
        return hashlib.sha256(repr(files).encode()).hexdigest()
    if tool.builtin == "evosuite":
        return digest_of(evosuite_jar(tool, jdk))
    return STORED if tool.builtin == STORED else toolkit.source_digest("beside_tests/random")


def generate(tool: JavaTool, task: Task) -> Rows:
    """Run the tool, and take the tests that it has left, however it ended."""
    if tool.builtin == STORED:
        raise FarmError("This run's tests weren't stored, and its tool isn't here to write them.")
    outcome = run_runtool(Path(tool.runtool), task) if tool.runtool else run_built_in(tool, task)
    try:
        is_its_own = task.tests.resolve().is_relative_to(task.folder.resolve())
        suite = read_suite(task.tests) if is_its_own else {}
        classpath, kept = _stored_classpath(outcome.classpath, tool, task)
    except InputError as error:
        outcome.status, outcome.detail = "out_of_disk", str(error).partition(": ")[2]
        suite, classpath, kept = {}, [], {}
    row = asdict(outcome) | {"classpath": classpath}
    return {"generation": [row], "sources": rows_of(suite), "libraries": rows_of(kept)}


def classpath_for_tests(tool: JavaTool, rows: Rows, jdk: Jdk, scratch: Path) -> list[Path]:
    """What the tool wanted on its tests' classpath, as it lies on this machine."""
    if tool.builtin == "evosuite":
        return [evosuite_jar(tool, jdk)]
    with_run = write_files(files_in(rows, "libraries"), scratch / "libraries")
    entries = []
    for stored in rows["generation"][0].get("classpath") or ():
        if stored.startswith(_WITH_RUN):
            entries.append(with_run / stored.removeprefix(_WITH_RUN))
            continue
        entries.append(Path(tool.runtool or tool.kept_jars or "", stored.removeprefix(_IN_TOOL)))
        if not entries[-1].exists():
            raise FarmError(f"The tests need {entries[-1]}, which is no longer there.")
    return entries


def _stored_classpath(entries: list[Path], tool: JavaTool, task: Task) -> tuple[list[str], dict[str, bytes]]:
    """The entries by names that outlast the private copy, and the files that only the copy has."""
    names, kept = [], dict[str, bytes]()
    for number, entry in enumerate(entries):
        if not entry.resolve().is_relative_to(task.folder.resolve()):
            names.append(str(entry.resolve()))
            continue
        inside = entry.relative_to(task.work) if entry.is_relative_to(task.work) else Path("temp")
        original = Path(tool.runtool or "", inside)
        is_shipped = inside.parts[:1] != ("temp",) and original.is_file() and entry.is_file()
        if is_shipped and filecmp.cmp(original, entry, shallow=False):
            names.append(f"{_IN_TOOL}{inside.as_posix()}")
        elif entry.is_dir():
            kept |= {f"{number}/{name}": content for name, content in read_files(entry).items()}
            names.append(f"{_WITH_RUN}{number}")
        elif entry.is_file() and entry.stat().st_size <= MAX_BYTES:
            kept[f"{number}.jar"] = entry.read_bytes()
            names.append(f"{_WITH_RUN}{number}.jar")
        if sum(map(len, kept.values())) > MAX_BYTES:
            raise InputError(f"{entry}: The classpath made during a run may have {MAX_BYTES // 2**20} MB.")
    return names, kept
