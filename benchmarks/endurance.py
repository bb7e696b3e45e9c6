"""Whether time for a test and memory stay flat as a campaign's tests pile up."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import Sample, sampled
from benchmarks.workloads import recorded_roads_tool

RUNS, BATCH = 16, 25


def main(tests: int) -> None:
    """Print how the last tenth of the campaign compares with the first."""
    with tempfile.TemporaryDirectory() as folder:
        samples = sampled(
            {
                "tools": {"roads": recorded_roads_tool(Path(folder), RUNS, BATCH)},
                "setups": {"plain": {"budget": f"{tests // RUNS} tests", "repetitions": RUNS}},
            }
        )
    steady = [sample for sample in samples if 0 < sample.tests < tests]
    tenth = max(2, len(steady) // 10)
    print(f"time per test, last tenth over first: {_rate(steady[:tenth]) / _rate(steady[-tenth:]):.2f}")
    for name in steady[-1].memory_bytes:
        early, peak = (max(s.memory_bytes[name] for s in part) / 2**20 for part in (steady[:tenth], steady))
        print(f"{name} actor: peak {early:.0f} MB in the first tenth, {peak:.0f} MB in all")


def _rate(samples: list[Sample]) -> float:
    return float(np.polyfit([s.at - samples[0].at for s in samples], [s.tests for s in samples], 1)[0])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=200_000)
    main(parser.parse_args().tests)
