"""A generator whose every road depends on the drives before it, so that any slip in resuming shows."""

import os
import time


def search(run):
    bend = 0.0
    while True:
        # Halfway, it waits for as long as the file that HOLD_FILE names exists.
        while run.remaining <= 3 and os.path.exists(os.environ.get("HOLD_FILE", "")):  # noqa: PTH110
            time.sleep(0.1)
        result = run.execute([(20, 20), (35, 22 + bend + 4 * run.rng.random()), (50, 30)])
        bend = (bend + result.duration_s + result.trace.x.sum()) % 3
