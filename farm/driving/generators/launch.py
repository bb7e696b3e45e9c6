"""Starts a tool's generator for one run, and leaves the process as it found it."""

from contextlib import ExitStack, chdir
from copy import deepcopy
from functools import partial

from farm.core.errors import BudgetExhausted
from farm.core.interpreters.finding import find_python
from farm.core.user_code.imports import Layout, imported
from farm.core.user_code.installed import installed_generator
from farm.core.user_code.loading import load_from, locate
from farm.core.user_code.reference import split_reference
from farm.core.user_code.seeding import seeded
from farm.core.user_code.sources import Sources
from farm.driving.campaign.tool import Tool
from farm.driving.generators.guest.old_pipeline.clock import BUDGET_EXIT
from farm.driving.generators.guest.starting import start_tool
from farm.driving.generators.inspection import is_old_style
from farm.driving.generators.interpreter import run_in_python
from farm.driving.generators.run import Run
from farm.driving.generators.services import Services
from farm.driving.generators.working_copy import working_copy


def launch(tool: Tool, run: Run, in_place: bool = False) -> None:
    """Load the generator and run it, in the main thread. Whatever it raises passes through.

    With `in_place`, an old-style class is imported from its own files, where a debugger's breakpoints
    are, and only its working folder is a copy.
    """
    try:
        if split_reference(tool.generator):
            _launch_file(tool, run, in_place)
        else:
            _launch_installed(tool, run)
    except SystemExit as stop:
        if stop.code == BUDGET_EXIT:
            raise BudgetExhausted(f"The budget of {run.setup.budget} is spent.") from None
        raise


def _launch_installed(tool: Tool, run: Run) -> None:
    load = installed_generator(tool.generator).load
    sources = Sources.of(tool.generator, tool.root) if is_old_style(tool) else None
    with ExitStack() as stack:
        stack.enter_context(seeded(run.seed))
        if sources:
            stack.enter_context(chdir(stack.enter_context(working_copy(None, lambda: run.dir))))
        start_tool(
            load, deepcopy(tool.params), run, Layout(sources.layout.file) if sources else None, Services(run)
        )


def _launch_file(tool: Tool, run: Run, in_place: bool) -> None:
    layout, name = locate(tool.generator, tool.root)
    python = find_python(tool.python) if tool.python else None
    is_old = is_old_style(tool)
    with ExitStack() as stack:
        folder = layout.folder
        if is_old:
            folder = stack.enter_context(working_copy(layout.home, lambda: run.dir))
            layout = layout if in_place else layout.moved_to(folder)
        stack.enter_context(chdir(folder))
        if python:
            run_in_python(
                python, run, str(layout.file), layout.root and str(layout.root), name, tool.params, is_old
            )
            return
        stack.enter_context(imported(layout))
        stack.enter_context(seeded(run.seed))
        load = partial(load_from, layout, name)
        start_tool(load, deepcopy(tool.params), run, layout if is_old else None, Services(run))
