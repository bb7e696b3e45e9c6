"""The simulator of the scale benchmark."""

import os
import time
from pathlib import Path

import farm


class Steady(farm.BuiltinSimulator):
    """Takes a set time for every road, and logs when each drive began and ended."""

    def __init__(self, seconds: float, gate: str) -> None:
        super().__init__()
        self._seconds, self._log = seconds, Path(gate, f"drives-{os.getpid()}")

    def drive(self, road: farm.Road, setup: farm.Setup) -> farm.Trace:
        began = time.time()
        trace = super().drive(road, setup)
        time.sleep(max(0.0, began + self._seconds - time.time()))
        with self._log.open("a") as log:
            print(began, time.time(), file=log)
        return trace
