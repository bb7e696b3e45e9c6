"""Runs the generators under each condition, keeps the runs in FOLDER, and prints the tables.

Runs that FOLDER has are not made again, and the tables take in all of them, whatever --tools and
--repetitions say. So a second call carries on, or gives some tools more runs.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.generators.comparison import Runs
from benchmarks.generators.conditions import CONDITIONS, Condition
from benchmarks.generators.entrants import ORIGINALS, chosen, entrants, original
from benchmarks.generators.kept_runs import KeptRuns
from benchmarks.generators.shared_simulator import SharedSimulator
from benchmarks.generators.tables import leads_table, means_table
from farm.core.errors import FarmError, InputError
from farm.driving.campaign.tool import Tool

# Apex is developed on seeds below 1000.
FIRST_SEED = 5000


def main(arguments: Sequence[str] | None = None) -> None:
    """The command."""
    parser = _parser()
    options = parser.parse_args(arguments)
    if not options.tests:
        parser.error("argument --tests: a run needs at least 1")
    try:
        tools = entrants(_originals(options))
        to_run = chosen(tools, options.tools)
        conditions = [
            replace(condition, setup_keys=condition.setup_keys | {"budget": f"{options.tests} tests"})
            for condition in map(CONDITIONS.__getitem__, options.conditions)
        ]
        for condition in conditions:
            _complete(condition, to_run, options)
        results = [(one, runs) for one in conditions if (runs := _kept(options.folder, one, tools))]
    except (FarmError, OSError) as error:
        parser.exit(1, f"{error}\n")
    except KeyboardInterrupt:
        parser.exit(130, f"The finished runs are in {options.folder}. The same command carries on.\n")
    print(*(means_table(*result) for result in results), leads_table(results), sep="\n\n")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.generators", description=__doc__)
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=lambda given: Path(given).resolve())
    add("--conditions", nargs="+", choices=CONDITIONS, default=list(CONDITIONS), help="default: all")
    add("--tools", nargs="+", metavar="TOOL", help="the tools to run; default: all")
    add("--repetitions", type=_count, default=10, help="default: 10; with 0 it only prints")
    add("--robust-runs", type=_count, metavar="N", help="count robust failures in the first N runs only")
    add("--first-seed", type=_count, default=FIRST_SEED, help=f"default: {FIRST_SEED}")
    add("--tests", type=_count, default=150, help="a run's budget; default: 150")
    for name in ORIGINALS:
        add(f"--{name}", type=Path, metavar="PATH", help="the original's own folder")
        add(f"--{name}-python", metavar="PYTHON", help="its interpreter or environment; default: this one")
    return parser


def _count(given: str) -> int:
    if not given.isdecimal():
        raise argparse.ArgumentTypeError(f"'{given}' is no whole number of 0 or more")
    return int(given)


def _originals(options: argparse.Namespace) -> dict[str, Tool]:
    tools = {}
    for name in ORIGINALS:
        folder, python = getattr(options, name), getattr(options, f"{name}_python")
        if folder:
            tools[name] = original(name, folder, python)
        elif python:
            raise InputError(f"--{name}-python: give the tool's folder too, with --{name}.")
    return tools


def _complete(condition: Condition, tools: dict[str, Tool], options: argparse.Namespace) -> None:
    """Seed by seed, so that an interrupted benchmark has about as many runs of each tool."""
    kept = {name: KeptRuns(options.folder, condition, name, tool) for name, tool in tools.items()}
    with SharedSimulator(condition.simulator) as simulator:
        for repetition in range(options.repetitions):
            seed = options.first_seed + repetition
            with_robust = options.robust_runs is None or repetition < options.robust_runs
            for name, runs in kept.items():
                if runs.complete(seed, simulator.spec, with_robust):
                    print(f"{condition.name}: {name}, seed {seed}", file=sys.stderr)


def _kept(folder: Path, condition: Condition, tools: dict[str, Tool]) -> Runs:
    every = {name: KeptRuns(folder, condition, name, tool).all() for name, tool in tools.items()}
    return {name: runs for name, runs in every.items() if runs}
