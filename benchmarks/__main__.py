"""`python -m benchmarks` runs every speed and scale benchmark, each in a process of its own."""

import subprocess
import sys

PARTS = ("geometry", "sparseness", "monitoring", "renderer", "scenarios", "safety")
_WITH_DAVE2 = ("--agent", "dave2", "--tests", "480", "--memory-tests", "0")

for name in (*PARTS, "own_cost", "endurance", "metadrive", "virtual_pool", "small_jobs"):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
subprocess.run([sys.executable, "-m", "benchmarks.metadrive", *_WITH_DAVE2], check=True)
