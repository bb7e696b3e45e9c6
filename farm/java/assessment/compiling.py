"""Compiling a suite, so that a file that fails costs only itself."""

import os
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from farm.core.errors import FarmError, InputError
from farm.core.text import decode
from farm.java.assessment.bench import Bench, Program, as_text
from farm.java.jvm import toolkit
from farm.java.jvm.confinement import Stopped
from farm.java.suite import Files, by_package, read_files, sources_of_tests, write_files

_FILE_S = 120
# With this, EvoSuite's runner would load the original class, past the instrumented one and the mutants.
_OWN_LOADER = re.compile(r"(@EvoRunnerParameters\([^)]*separateClassLoader\s*=\s*)true")


class Compiled(NamedTuple):
    """The class files and resources of what compiled, and javac's words on each file that didn't."""

    files: dict[str, bytes]
    errors: dict[str, str]


def compile_suite(bench: Bench, suite: Files) -> Compiled:
    """Files may use each other. Those with `scaffolding` in their name are compiled only when used."""
    prepared = {name: _prepared(name, content) for name, content in suite.items()}
    sources = write_files(prepared, bench.scratch / "sources")
    helpers = {name: _prepared(name, content) for name, content in bench.project.helpers.items()}
    placed = helpers | by_package(prepared)
    packages = write_files(placed, bench.scratch / "packages")
    compiled = Compiled({name: content for name, content in placed.items() if not name.endswith(".java")}, {})
    (outputs := bench.scratch / "compiled").mkdir(exist_ok=True)
    if bench.sandbox:
        bench = bench._replace(sandbox=replace(bench.sandbox, writable={outputs: outputs}))
    options = [
        # Otherwise javac would look for plug-ins in the tool's jars, and start them.
        *("-processorpath", toolkit.joined(toolkit.junit())),
        *("-g", "-nowarn", "-proc:none", "-XDignore.symbol.file", "-Xmaxerrs", "20"),
        *bench.internals("--add-exports"),
        *("-sourcepath", str(packages), "-cp", toolkit.joined(bench.classpath)),
    ]
    names = sources_of_tests(suite)
    compiled.errors.update(
        {n: "No class can have this file's name." for n in names if re.search(r"[\t\r\n]", n)}
    )
    names = [name for name in names if name not in compiled.errors]
    # All files together, which is quickest; if that fails, each by itself.
    javac, batches = None, [names] if names else []
    try:
        while batches:
            batch = batches.pop(0)
            javac = javac or Program(bench, [], "sdcfarm.Compiler", *options)
            out, paths = Path(tempfile.mkdtemp(dir=outputs)), [sources / name for name in batch]
            scaffolding = (path.with_name(f"{path.stem}_scaffolding.java") for path in paths)
            javac.request(out, *paths, *filter(Path.exists, scaffolding))
            try:
                status, said = javac.receive(javac.process.own_s + _FILE_S)
            except Stopped as stop:
                if (javac.process.returncode or 0) < 0:
                    raise FarmError(f"javac {stop}.") from None
                status, said = "failed", f"javac gave up: {stop}. {javac.process.log[:500]}"
                javac = None
            if status == "ok":
                compiled.files.update(read_files(out))
            elif len(batch) > 1:
                batches = [[name] for name in batch]
            else:
                said = as_text(said).replace(f"{sources}{os.sep}", "").replace(f"{packages}{os.sep}", "")
                compiled.errors[batch[0]] = said.strip()
    finally:
        if javac:
            javac.close()
    return compiled


def _prepared(name: str, content: bytes) -> bytes:
    if not name.endswith(".java"):
        return content
    try:
        return _OWN_LOADER.sub(r"\1false", decode(content, name)).encode()
    except InputError:
        return content  # javac says what is wrong with it, if anything is.
