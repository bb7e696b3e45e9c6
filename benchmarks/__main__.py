"""`python -m benchmarks` runs every speed and scale benchmark, each in a process of its own."""

import subprocess
import sys

PARTS = ("geometry", "sparseness", "monitoring", "renderer")

for name in (*PARTS, "throughput", "metadrive", "virtual_pool", "scale", "small_jobs", "competition"):
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
