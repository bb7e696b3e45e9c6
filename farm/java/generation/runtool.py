"""The harness's side of the `runtool` protocol, with a private copy of the tool for one class."""

import copy
import os
import re
import shlex
import shutil
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from farm.core.errors import FarmError, InputError
from farm.core.sandbox.view import is_shared
from farm.engine.results.layout import MANIFEST
from farm.java.generation.task import Outcome, Task
from farm.java.jvm.confinement import Confined, Stopped
from farm.java.target import members

_MAX_CLASSPATH = 1000
_MAX_LOGS, _LOG_END_BYTES = 5, 2000
_OWN_JDK = re.compile(rb"""(?m)^([ \t]*(?:export[ \t]+)?JAVA_HOME=)(["']?)(/[\w./+-]*)\2[ \t]*$""")


class _Breach(Exception):
    """The tool said something that the protocol doesn't allow."""


def require_runtool(folder: Path) -> None:
    """Refuse a folder that can't be started."""
    if not (folder / "runtool").is_file():
        advice = " Name the folder that holds it." if folder.is_file() else ""
        raise InputError(f"{folder}: This is no folder with a file called runtool.{advice}")
    with (folder / "runtool").open("rb") as file:
        first = file.readline(500)
    if first.startswith(b"#!") and first.endswith(b"\r\n"):
        raise InputError(
            f"{folder / 'runtool'}, line 1: It ends in CRLF, so it can't be run. Save it with LF."
        )


def tool_files(folder: Path) -> Iterator[Path]:
    """A tool's files, relative to its folder, without what earlier runs have left there."""
    for parent, folders, files in os.walk(folder, followlinks=True):
        here = Path(parent)
        above = {path.resolve() for path in (here, *here.parents)}
        folders[:] = sorted(
            name
            for name in folders
            if not (here == folder and (name in ("temp", ".git") or name.startswith("results_")))
            and not ((here / name / MANIFEST).exists() and (here / name / "runs").is_dir())
            and (here / name).resolve() not in above
        )
        yield from (here.relative_to(folder) / name for name in sorted(files) if (here / name).is_file())


def run_runtool(folder: Path, task: Task) -> Outcome:
    """Whatever the tool does is an outcome. Only a tool that can't be started raises."""
    _copy_tool(folder, task.work)
    for scratch in (task.tests, task.work / "temp" / "data"):
        scratch.mkdir(parents=True)
    introduction = _introduction(task)
    runtool = task.work / "runtool"
    # A script without a first line runs from a shell, and so it does under the competition's harness.
    is_bare_script = not runtool.read_bytes().startswith((b"#!", b"\x7fELF", b"\xcf\xfa", b"\xca\xfe"))
    remarks = _lend_jdk(runtool, task.jdk.home)
    command = [*(["sh"] if is_bare_script else []), str(runtool)]
    try:
        tool = Confined(command, task.folder, task.jdk, task.limits, task.sandbox)
    except OSError as error:
        raise FarmError(f"{folder / 'runtool'} can't be started: {error.strerror}.") from None
    outcome, started, asked = Outcome(), time.monotonic(), None
    with tool:
        try:
            tool.send(*introduction)
            outcome.classpath = _await_ready(tool, task, started + task.setup.preparation_timeout)
            tool.send(int(task.setup.budget), task.target.name)
            asked = time.monotonic()
            _expect("READY", tool.read(deadline=asked + task.patience_s))
        except (Stopped, _Breach) as error:
            outcome.status = error.reason if isinstance(error, Stopped) else "protocol"
            outcome.detail = f"{'While generating' if asked else 'While preparing'}: {error}."
        ended = time.monotonic()
    if outcome.status == "ok" and tool.is_over_disk():
        outcome.status = "out_of_disk"
    outcome.preparation_s, outcome.generation_s = (asked or ended) - started, ended - (asked or ended)
    has_failed = outcome.status != "ok" or not any(task.tests.glob("*"))
    outcome.log = "\n".join([*remarks, *(_log_ends(task) if has_failed else ()), tool.log])
    return outcome


def _copy_tool(folder: Path, work: Path) -> None:
    for file in tool_files(folder):
        (work / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / file, work / file)
        (work / file).chmod((folder / file).stat().st_mode & 0o777 | 0o600)
    (work / "runtool").chmod(0o755)


def _lend_jdk(runtool: Path, home: Path) -> list[str]:
    """Scripts name the JDK of the competition's machines. Where that is missing, they get the run's.

    So do those that name `/usr`, which stands for whichever Java the machine has.
    """
    script, remarks = runtool.read_bytes(), []
    for line in _OWN_JDK.finditer(script):
        if (named := Path(line[3].decode())) == Path("/usr") or not (named / "bin" / "java").exists():
            script = script.replace(line[0], line[1] + os.fsencode(shlex.quote(str(home))), 1)
            remarks.append(
                f"farm: runtool sets JAVA_HOME to {named}, which is no JDK here, so it got {home}."
            )
    runtool.write_bytes(script)
    return remarks


def _log_ends(task: Task) -> Iterator[str]:
    """The last lines of the logs in `temp`, which is the only place where UTBot tells why it failed."""
    for log in sorted((task.work / "temp").glob("*.log"))[:_MAX_LOGS]:
        with suppress(OSError):
            if log.is_file() and log.resolve().is_relative_to(task.folder.resolve()):
                with log.open("rb") as file:
                    file.seek(max(0, log.stat().st_size - _LOG_END_BYTES))
                    lines = file.read().decode(errors="replace").splitlines()
                yield from (f"{log.name}: {line}" for line in lines if line.strip())


def _introduction(task: Task) -> list[object]:
    """Tools take the classes from a folder, so the class's jar is unpacked."""
    classes, sources = task.folder / "classes", task.folder / "sources"
    if task.target.home.is_dir():
        shutil.copytree(task.target.home, classes)
    else:
        with zipfile.ZipFile(task.target.home) as jar:
            for name, member in members(task.target.home, task.jdk).items():
                renamed = copy.copy(jar.getinfo(member))
                renamed.filename = name
                jar.extract(renamed, classes)
    sources.mkdir()
    classpath = [
        classes if entry == task.target.home and entry.is_dir() else entry for entry in task.target.classpath
    ]
    return ["BENCHMARK", task.sources or sources, classes, len(classpath), *classpath, 1]


def _await_ready(tool: Confined, task: Task, deadline: float) -> list[Path]:
    """Returns what the tool wants on its tests' classpath."""
    classpath = []
    if (line := tool.read(deadline=deadline)) == "CLASSPATH":
        count = tool.read(deadline=deadline).strip()
        if not (count.isdecimal() and len(count) < 9 and int(count) <= _MAX_CLASSPATH):
            raise _Breach(f"expected a number of up to {_MAX_CLASSPATH} entries, but it said {count[:200]!r}")
        for _ in range(int(count)):
            entry = Path(
                os.path.normpath(task.work / (said := tool.read(deadline=deadline).replace("\0", "")))
            )
            if not _is_readable(entry, task) or not (entry.is_dir() or entry.suffix == ".jar"):
                raise _Breach(f"its classpath entry {said[:200]!r} is no folder or jar")
            classpath.append(entry)
        line = tool.read(deadline=deadline)
    _expect("READY", line)
    return classpath


def _is_readable(entry: Path, task: Task) -> bool:
    """Whether the tool itself can read a path, so that it learns nothing of files beyond its sandbox."""
    if task.sandbox and not is_shared(entry):
        shown = (task.folder, task.jdk.home, *task.sandbox.readable)
        if not any(entry.resolve().is_relative_to(path.resolve()) for path in shown):
            return False
    return os.access(entry, os.R_OK)


def _expect(wanted: str, line: str) -> None:
    if line != wanted:
        raise _Breach(f"expected {wanted}, but it said {line[:200]!r} (diagnostics belong on standard error)")
