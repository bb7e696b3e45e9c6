"""What a confined process starts with: its folders, its variables and, for an author's job, a sandbox."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from subprocess import PIPE

from farm.core.processes.tree import ProcessTree
from farm.core.sandbox import view
from farm.core.sandbox.limits import Limits
from farm.core.sandbox.tree import Sandbox, SandboxedTree
from farm.java.jvm.jdk import Jdk

OWN_FOLDERS = ("work", "home", "tmp")

# An author chooses `disk`, and unlike memory and cores it is reserved nowhere.
_MOST_DISK_BYTES = 8 * 2**30
_PRIVATE_VARIABLES = ("RAY_", "FARM_", "AWS_", "CLASSPATH", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS")


def start(
    command: Sequence[str | Path], folder: Path, jdk: Jdk, limits: Limits, sandbox: Sandbox | None
) -> ProcessTree:
    """Start a command in `folder/work`. To what a sandbox shows, this adds the JDK and the folder."""
    if sandbox is None:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_PRIVATE_VARIABLES)}
        variables = kept | _variables(folder, jdk, limits, os.get_exec_path())
        return ProcessTree(command, cwd=folder / "work", env=variables, stdin=PIPE, stdout=PIPE, stderr=PIPE)
    # Debian's JDKs link to their settings, and Java looks up `localhost`.
    settings = [path for name in ("java*", "hosts") for path in Path("/etc").glob(name)]
    whole = replace(
        sandbox,
        readable=[*sandbox.readable, jdk.home, *settings, folder],
        # Each is mounted by itself, so that none can be swapped for a link that the farm would follow.
        writable={**sandbox.writable, **{folder / name: folder / name for name in OWN_FOLDERS}},
        variables=_variables(folder, jdk, limits, os.get_exec_path(view.variables())),
        limits=limits._replace(disk_bytes=min(limits.disk_bytes, _MOST_DISK_BYTES)),
        cwd=folder / "work",
    )
    return SandboxedTree(command, whole, stdin=PIPE, stdout=PIPE, stderr=PIPE)


def _variables(folder: Path, jdk: Jdk, limits: Limits, programs: list[str]) -> dict[str, str]:
    """The private folders, and defaults for every JVM below."""
    for_jvms = (
        f"-XX:+IgnoreUnrecognizedVMOptions -XX:ActiveProcessorCount={limits.cores:g} "
        f"-XX:MaxRAM={limits.memory_bytes} -XX:MaxRAMPercentage=70.0 "
        f'"-Djava.io.tmpdir={folder / "tmp"}" "-Duser.home={folder / "home"}"'
    )
    return {
        **dict.fromkeys(("HOME", "USERPROFILE"), str(folder / "home")),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder / "tmp")),
        "JAVA_HOME": str(jdk.home),
        "JAVA_TOOL_OPTIONS": for_jvms,
        "PATH": os.pathsep.join([str(jdk.home / "bin"), *programs]),
    }
