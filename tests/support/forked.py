"""The `farm` command in a fork of a process that has loaded the large libraries, and nothing of the farm."""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_LIBRARIES = ["matplotlib.figure", "numba", "pandas", "pyarrow.parquet", "pydantic", "scipy.stats", "typer"]


def forked_farm(args, timeout, cwd="."):
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(_LIBRARIES)
    command = ["farm", *map(str, args)]
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "out"), Path(folder, "err")
        process = context.Process(target=_run, args=(command, Path(cwd).resolve(), dict(os.environ), outputs))
        process.start()
        process.join(timeout)
        if process.is_alive():
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)
        return subprocess.CompletedProcess(command, process.exitcode, *(file.read_text() for file in outputs))


def _run(command, cwd, variables, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.path[:0] = variables["PYTHONPATH"].split(os.pathsep)
    for descriptor, file in enumerate(outputs, 1):
        os.dup2(os.open(file, os.O_WRONLY | os.O_CREAT), descriptor)
    sys.argv = command
    runpy.run_module("farm", run_name="__main__")


def can_fork():
    """A fork's streams are set up already."""
    return sys.platform == "linux" and "PYTHONIOENCODING" not in os.environ
