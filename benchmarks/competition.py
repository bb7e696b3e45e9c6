"""The time that `farm run sbst21` takes, start-up and report included, against the original's 225 hours."""

import subprocess
import sys
import tempfile
import time

from farm.driving.simulators.warm_up import warm_up

ORIGINAL_S = 225 * 3600


def main() -> None:
    """Print the run's table and its time. Compiling, which happens once per install, is done first."""
    warm_up()
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        command = [sys.executable, "-m", "farm", "run", "sbst21", "--out", folder, "--linger", "0"]
        subprocess.run(command, check=True)
        seconds = time.perf_counter() - started
    print(f"farm run sbst21: {seconds:.0f} s, 1/{ORIGINAL_S / seconds:.0f} of the original's machine time")


if __name__ == "__main__":
    main()
