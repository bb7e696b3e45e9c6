"""The whole farm's tests a second, as a ratio to a bare Ray actor's calls a second.

Run as `python -m benchmarks.throughput [--tests N] [--batch N] [--roads FILE]`.
"""

import argparse
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.geometry import RECORDED
from benchmarks.harness import WORKLOADS, Sample, cpu_ms_per_test, sampled
from farm_actors.cluster.start import connect

RUNS = 16


def main(tests: int = 20_000, roads: Path = RECORDED, batch: int = 1) -> None:
    """Print the rate and the ratio, and how time per test and memory move as the tests pile up."""
    with connect(), tempfile.TemporaryDirectory() as gate:
        baseline = _bare_calls_per_s()
        params = {"roads": str(roads), "gate": gate, "runs": RUNS, "batch": batch}
        samples = sampled(
            {
                "tools": {"single": {"generator": f"{WORKLOADS}:submit_roads", "params": params}},
                "setups": {"plain": {"budget": f"{tests // RUNS} tests", "repetitions": RUNS}},
            }
        )
    steady = [sample for sample in samples if 0 < sample.tests < tests]
    rate = _rate(steady)
    print(f"bare Ray actor, one caller: {baseline:.0f} calls/s")
    print(
        f"whole farm, {RUNS} runs, {tests} tests, all stored: {rate:.0f} tests/s, ratio {rate / baseline:.2f}"
    )
    tenth = max(2, len(steady) // 10)
    print(f"time per test, last tenth over first: {_rate(steady[:tenth]) / _rate(steady[-tenth:]):.2f}")
    for name in steady[-1].memory_bytes:
        early, peak = (max(s.memory_bytes[name] for s in part) / 2**20 for part in (steady[:tenth], steady))
        print(
            f"{name} actor: peak {early:.0f} MB in the first tenth, {peak:.0f} MB in all; "
            f"{cpu_ms_per_test(steady, name):.2f} ms CPU a test"
        )


def _rate(samples: list[Sample]) -> float:
    return float(np.polyfit([s.at - samples[0].at for s in samples], [s.tests for s in samples], 1)[0])


def _bare_calls_per_s() -> float:
    import ray

    class Bare:
        def call(self) -> None:
            pass

    actor, rates = ray.remote(num_cpus=0)(Bare).remote(), []
    ray.get(actor.call.remote())
    for _ in range(7):
        started = time.perf_counter()
        for _ in range(1000):
            ray.get(actor.call.remote())
        rates.append(1000 / (time.perf_counter() - started))
    ray.kill(actor)
    return median(rates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=20_000)
    parser.add_argument("--roads", type=Path, default=RECORDED)
    parser.add_argument("--batch", type=int, default=1, help="roads per call; the target is for 1")
    main(**vars(parser.parse_args()))
