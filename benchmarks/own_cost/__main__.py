"""Prints each of the farm's own costs beside its baseline from the same run, and its target."""

import argparse
import os
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.own_cost import peers, scale, throughput, waiting
from benchmarks.own_cost.installs import RELEASE, Install, current, released
from farm.core.interpreters.finding import find_python

_BATCH = 25


def _show(work: str, ours: float, baseline: float, unit: str, target: str, of: str = "the release") -> None:
    figures = f"{ours:.4g} {unit}, {of} {baseline:.4g}: ratio {ours / baseline:.3g}"
    print(f"{work}: {figures} (target {target})", flush=True)


def _single(new: Install, old: Install) -> None:
    ours = throughput.measure(new, 24_000, 1).tests_per_s
    _show("one road at a time", ours, throughput.measure(old, 8_000, 1).tests_per_s, "tests/s", "2 or more")
    others = {
        "Optuna with a journal": peers.optuna_study(2000),
        "Ray Tune, a trial a test": peers.tune_trials(200, 1),
        "Ray Tune, a trial a run": peers.tune_trials(1600, 100),
    }
    for name, rate in others.items():
        _show("one road at a time", ours, rate, "tests/s", "over 1", name)


def _batches(new: Install, old: Install) -> None:
    ours, pool = throughput.measure(new, 48_000, _BATCH), peers.plain_pool(40_000, _BATCH)
    _show("batches", ours.tests_per_s, pool, "tests/s", "0.6 or more", "a plain pool")
    before = throughput.measure(old, 16_000, _BATCH).cpu_ms_per_test
    for kind in ("Scheduler", "Metrics"):
        _show(
            f"{kind} actor, batches", ours.cpu_ms_per_test[kind], before[kind], "ms a test", "0.1, or sharded"
        )
    split = throughput.measure(new, 32_000, _BATCH, instances=16).cpu_ms_per_test
    _show("Metrics actor, four partitions", split["Metrics"], before["Metrics"], "ms a test", "0.1 or less")
    print("  all actors of each kind:", ", ".join(f"{kind} {ms:.3f}" for kind, ms in sorted(split.items())))


def _competition(new: Install, old: Install) -> None:
    _show("farm run sbst21", waiting.run_s(new, "sbst21"), waiting.run_s(old, "sbst21"), "s", "0.5 or less")


def _short(new: Install, old: Install) -> None:
    rounds = [[waiting.run_s(install, waiting.TWENTY_TESTS) for install in (new, old)] for _ in range(3)]
    ours, before = map(median, zip(*rounds, strict=True))
    _show("farm run of 20 tests", ours, before, "s", "0.5 or less")
    _show("a later farm.run", waiting.later_run_s(new), waiting.later_run_s(old), "s", "0.2 or less")


def _compiler(new: Install, old: Install) -> None:
    _show("waiting for the compiler", waiting.compiler_s(new), waiting.compiler_s(old), "s", "5 s or less")


def _packages(new: Install, old: Install) -> None:
    _show("a tool with pip: ready", waiting.tool_ready_s(new), waiting.tool_ready_s(old), "s", "0.2 or less")


def _export(new: Install, old: Install) -> None:
    before, ours = waiting.export_s([old, new], 5000)
    _show("farm export of 5,000 tests", ours, before, "s", "0.33 or less")


def _pool_of_64(new: Install, old: Install) -> None:
    ours, before = scale.measure(new, 64, 10), scale.measure(old, 64, 10)
    _show("64 simulators all driving", ours.all_driving_s, before.all_driving_s, "s", "0.33 or less")
    _show("64 simulators' memory", ours.memory_bytes / 1e9, before.memory_bytes / 1e9, "GB", "0.5 or less")


def _pool_of_128(new: Install, old: Install) -> None:
    ours = scale.measure(new, 128, 45)
    print(f"128 simulators: {ours.busy:.2%} busy (target 97%), all driving after {ours.all_driving_s:.0f} s")
    costs = ", ".join(f"{kind} {ms:.2f}" for kind, ms in sorted(ours.cpu_ms_per_test.items()))
    print(f"  {ours.memory_bytes / 1e9:.1f} GB; ms of CPU a test, idling included: {costs}", flush=True)


PARTS: dict[str, Callable[[Install, Install], None]] = {
    "single": _single,
    "batches": _batches,
    "competition": _competition,
    "short": _short,
    "compiler": _compiler,
    "packages": _packages,
    "export": _export,
    "64": _pool_of_64,
    "128": _pool_of_128,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; by default all")
    parser.add_argument("--release", type=Path, help=f"an environment that has {RELEASE}; else one is made")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"unknown part {unknown.pop()}")
    new, old = current(), Install(find_python(options.release)) if options.release else released()
    print(f"Built-in simulator, {os.cpu_count()} cores, beside release {RELEASE}", flush=True)
    for install in (new, old):
        waiting.run_s(install, waiting.TWENTY_TESTS)  # Compiles, and brings its files into memory.
    for name in options.parts or PARTS:
        PARTS[name](new, old)


if __name__ == "__main__":
    main()
