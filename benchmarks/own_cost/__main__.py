"""Prints each of the farm's own costs, and its ratio to a peer or to another farm in the same run."""

import argparse
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import median

from benchmarks.own_cost import peers, scale, throughput, waiting
from benchmarks.own_cost.installs import Install, current
from farm.core.interpreters.finding import find_python

_BATCH = 25

Figures = Iterable[tuple[str, float]]
"""What was measured, with its unit, and the figure."""


def _single(farm: Install) -> Figures:
    rate = throughput.measure(farm, 24_000, 1).tests_per_s
    yield "one road at a time, tests/s", rate
    yield "  times Optuna with a journal", rate / peers.optuna_study(2000)
    yield "  times Ray Tune, a trial a test", rate / peers.tune_trials(200, 1)
    yield "  times Ray Tune, a trial a run", rate / peers.tune_trials(1600, 100)


def _batches(farm: Install) -> Figures:
    measured = throughput.measure(farm, 48_000, _BATCH)
    yield "batches, tests/s", measured.tests_per_s
    yield "  times a plain pool", measured.tests_per_s / peers.plain_pool(40_000, _BATCH)
    for kind in ("Scheduler", "Metrics"):
        yield f"  {kind} actor, ms of CPU a test", measured.cpu_ms_per_test[kind]


def _short(farm: Install) -> Figures:
    yield "farm run of 20 tests, s", median(waiting.run_s(farm, waiting.TWENTY_TESTS) for _ in range(3))
    yield "a later farm.run, s", waiting.later_run_s(farm)


def _pool(farm: Install, simulators: int, seconds: int) -> Figures:
    measured = scale.measure(farm, simulators, seconds)
    yield f"{simulators} simulators all driving, s", measured.all_driving_s
    yield "  busy share", measured.busy
    yield "  memory, GB", measured.memory_bytes / 1e9


PARTS: dict[str, Callable[[Install], Figures]] = {
    "single": _single,
    "batches": _batches,
    "short": _short,
    "competition": lambda farm: [("farm run sbst21, s", waiting.run_s(farm, "sbst21"))],
    "compiler": lambda farm: [("waiting for the compiler, s", waiting.compiler_s(farm))],
    "packages": lambda farm: [("a tool with pip: ready, s", waiting.tool_ready_s(farm))],
    "export": lambda farm: [("farm export of 5,000 tests, s", waiting.export_s(farm, 5000))],
    "64": lambda farm: _pool(farm, 64, 10),
    "128": lambda farm: _pool(farm, 128, 45),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--beside", type=Path, help="an environment with another farm, to compare with")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()}")
    farms = [current(), *([Install(find_python(options.beside))] if options.beside else [])]
    print(f"Built-in simulator, {os.cpu_count()} cores", flush=True)
    for farm in farms:
        waiting.run_s(farm, waiting.TWENTY_TESTS)  # Compiles, and brings its files into memory.
    for name in options.parts or PARTS:
        for (work, ours), *others in zip(*map(PARTS[name], farms), strict=True):
            beside = "".join(
                f", the other farm {theirs:.4g}: ratio {ours / theirs:.3g}" for _, theirs in others
            )
            print(f"{work}: {ours:.4g}{beside}", flush=True)


if __name__ == "__main__":
    main()
