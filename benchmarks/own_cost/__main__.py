"""Prints each of the farm's own costs, and its ratio to a peer in the same run."""

import argparse
import os
from collections.abc import Callable, Iterable
from statistics import median

from benchmarks.own_cost import peers, scale, throughput, waiting

_BATCH = 25

Figures = Iterable[tuple[str, float]]
"""What was measured, with its unit, and the figure."""


def _single() -> Figures:
    rate = throughput.measure(12_000, 1).tests_per_s
    yield "one road at a time, tests/s", rate
    yield "  times Optuna with a journal", rate / peers.optuna_study(2000)
    yield "  times Ray Tune, a trial a test", rate / peers.tune_trials(200, 1)
    yield "  times Ray Tune, a trial a run", rate / peers.tune_trials(1600, 100)


def _batches() -> Figures:
    measured = throughput.measure(24_000, _BATCH)
    yield "batches, tests/s", measured.tests_per_s
    yield "  times a plain pool", measured.tests_per_s / peers.plain_pool(20_000, _BATCH)
    drive_ms = peers.cpu_ms_per_test()
    for kind in ("Scheduler", "Metrics", "Simulator"):
        yield f"  {kind} actor, ms of CPU a test", measured.cpu_ms_per_test[kind]
        yield "    times a plain loop", measured.cpu_ms_per_test[kind] / drive_ms


def _short() -> Figures:
    yield "farm run of 20 tests, s", median(waiting.run_s(waiting.TWENTY_TESTS) for _ in range(3))
    yield "a later farm.run, s", waiting.later_run_s()


def _competition() -> Figures:
    whole_s, report_s = waiting.run_with_report_s("sbst21")
    yield "farm run sbst21, s", whole_s
    yield "  the report's share", report_s / whole_s


def _compiler() -> Figures:
    for name, campaign in (("20 tests", waiting.TWENTY_TESTS), ("alks", "alks")):
        first_s, second_s = waiting.first_and_second_s(campaign)
        yield f"the first farm run of {name}, s", first_s
        yield "  of that for the compiler, s", first_s - second_s


def _pool(simulators: int, seconds: int) -> Figures:
    measured = scale.measure(simulators, seconds)
    yield f"{simulators} simulators all driving, s", measured.all_driving_s
    yield "  busy share", measured.busy
    yield "  memory, GB", measured.memory_bytes / 1e9


PARTS: dict[str, Callable[[], Figures]] = {
    "single": _single,
    "batches": _batches,
    "short": _short,
    "competition": _competition,
    "compiler": _compiler,
    "packages": lambda: [("a tool with pip: ready, s", waiting.tool_ready_s())],
    "export": lambda: [("farm export of 5,000 tests, s", waiting.export_s(5000))],
    "64": lambda: _pool(64, 10),
    "128": lambda: _pool(128, 45),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()}")
    print(f"Built-in simulator, {os.cpu_count()} cores", flush=True)
    waiting.run_s(waiting.TWENTY_TESTS)  # Compiles, and brings its files into memory.
    for name in options.parts or PARTS:
        for work, figure in PARTS[name]():
            print(f"{work}: {figure:.4g}", flush=True)


if __name__ == "__main__":
    main()
