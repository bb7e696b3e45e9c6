"""`farm check` of one generator, which runs in this process so that a debugger can reach it."""

import json
import os
import pdb
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import psutil
import yaml

from farm.core.errors import InputError
from farm.core.interpreters.finding import find_python
from farm.core.processes.killing import adopt_orphans, kill_descendants
from farm.driving.campaign.loading import load_campaign
from farm.driving.campaign.tool import Tool
from farm.driving.generators.built_in import check_built_in
from farm.driving.generators.dry_run.checks import Check, Checker
from farm.driving.generators.dry_run.private_copy import PrivateCopies
from farm.driving.generators.inspection import check_tool
from farm.driving.scenario.setup import Setup
from farm.engine.planning.loading import presets


def names_generator(target: str) -> bool:
    """Whether what is to be checked is a generator, rather than a campaign."""
    if ".py:" in target.lower() or target.lower().endswith(".py"):
        return True
    return not (Path(target).is_file() or Path(target).suffix or target.lower() in presets())


def tool_from_flags(generator: str, settings: list[str], root: str | None, python: str | None) -> Tool:
    """A generator as a tool. `settings` are its parameters, each as `NAME=VALUE`."""
    params = {}
    for setting in settings:
        name, equals, value = setting.partition("=")
        if not (name and equals):
            raise InputError(f"--param {setting}: write NAME=VALUE.")
        try:
            params[name.strip()] = json.loads(value)
        except ValueError:
            try:
                params[name.strip()] = yaml.safe_load(value)
            except yaml.YAMLError:
                params[name.strip()] = value
    entry = {"generator": generator, "params": params, "root": root, "python": python}
    return load_campaign({"tools": {"tool": entry}}).tools["tool"]


def check_generator(
    tool: Tool, setup: Setup, seed: int, post_mortem: bool, report: Callable[[list[Check]], None]
) -> Check:
    """Rehearse a tool. If it hangs, `report` gets what is known and the process ends."""
    check_tool(tool)
    check_built_in(tool, {"default": setup})
    if tool.python:
        find_python(tool.python)
    with tempfile.TemporaryDirectory(prefix="farm-check-", ignore_cleanup_errors=True) as folder:
        copies = PrivateCopies(Path(folder))
        # A debugger's breakpoints are in the author's own files.
        is_debugged = "pydevd" in sys.modules or isinstance(
            getattr(sys.gettrace(), "__self__", None), pdb.Pdb
        )
        checker = Checker(tool if is_debugged else copies.of(tool), setup, _debug if post_mortem else None)

        def as_original(entry: Check) -> Check:
            return replace(entry, tool=tool.generator, error=entry.error and copies.as_original(entry.error))

        def give_up(entry: Check) -> None:
            report([as_original(entry)])
            kill_descendants(sparing=earlier)
            shutil.rmtree(folder, ignore_errors=True)
            os._exit(1)  # A generator can swallow any exception.

        usual, tempfile.tempdir = tempfile.tempdir, folder
        adopt_orphans()
        earlier = psutil.Process().children()
        try:
            with checker.watched(give_up):
                return as_original(checker.run(seed))
        finally:
            tempfile.tempdir = usual
            kill_descendants(sparing=earlier)


def _debug(error: BaseException) -> None:
    traceback.print_exception(error)
    pdb.post_mortem((error.__cause__ or error).__traceback__)
