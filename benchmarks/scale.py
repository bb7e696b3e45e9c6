"""How busy the farm keeps 16 and 64 one-second simulators, through Ray.

Run as `python -m benchmarks.scale [SIMULATORS...]`. 64 need 15 GB of memory.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.geometry import RECORDED
from benchmarks.harness import WORKLOADS, Sample, cpu_ms_per_test, sampled
from farm.engine.scheduling.run_limit import RunLimit
from farm_actors.cluster.start import connect

TESTS_PER_RUN = 40


def main(sizes: list[int]) -> None:
    """Print the busy share, by the simulators' own clocks, from when all are up until the first run ends."""
    for size in sizes:
        samples, drives = _run(size)
        start = max(log[0, 0] for log in drives)
        steady = [sample for sample in samples if sample.at > start and not sample.ended]
        last = steady[-1]
        window_s = last.at - start
        busy = sum(np.diff(np.clip(log, start, last.at)).sum() for log in drives) / (size * window_s)
        print(f"{size} one-second simulators through Ray: {busy:.2%} busy over {window_s:.0f} s")
        for name in last.cpu_s:
            print(f"  {name} actor: {cpu_ms_per_test(steady, name):.2f} ms CPU a test, idling included")


def _run(size: int) -> tuple[list[Sample], list[np.ndarray]]:
    """With as many runs as the farm has going at once. Gives each simulator's (begin, end) times too."""
    runs = RunLimit(None, time.monotonic).limit(size)
    with connect(), tempfile.TemporaryDirectory() as gate:
        params = {"roads": str(RECORDED), "gate": gate, "runs": runs}
        simulator = {
            "kind": f"{WORKLOADS.with_name('steady_simulator.py')}:Steady",
            "instances": size,
            "params": {"seconds": 1, "gate": gate},
        }
        samples = sampled(
            {
                "simulator": simulator,
                "tools": {"single": {"generator": f"{WORKLOADS}:submit_roads", "params": params}},
                "setups": {"plain": {"budget": f"{TESTS_PER_RUN} tests", "repetitions": runs}},
            }
        )
        return samples, [np.loadtxt(log, ndmin=2) for log in Path(gate).glob("drives-*")]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[16, 64], metavar="SIMULATORS")
    main(parser.parse_args().sizes)
