"""Runs a campaign through the real farm, and samples it on the way."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import psutil

from benchmarks.own_cost.watching import Family
from farm.driving.campaign.loading import load_campaign
from farm.engine.planning.plan import plan_campaign
from farm_actors.launch.one_off import Options, run_campaign


class Sample(NamedTuple):
    """One moment of a campaign. Memory goes by actor class."""

    at: float
    tests: int
    memory_bytes: dict[str, int]
    cpu_s: float


class _Sampler:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self._actors: dict[str, psutil.Process] = {}

    def waiting(self) -> None:
        pass

    def started(self, page_url: str) -> None:
        pass

    def ended(self, complete: bool) -> None:
        pass

    @contextmanager
    def progress(self, job: str) -> Iterator[Callable[[dict[str, Any]], None]]:
        yield self._take

    def _take(self, status: dict[str, Any]) -> None:
        if len(self._actors) < 2:
            found = Family(os.getpid()).actors()
            self._actors = {kind: one for one, kind in found.items() if kind in ("Scheduler", "Metrics")}
        job = status["jobs"][0]
        memory = {name: process.memory_info().rss for name, process in self._actors.items()}
        self.samples.append(
            Sample(time.time(), sum(job["tests"].values()), memory, Family(os.getpid()).cpu_s())
        )


def sampled(campaign: dict[str, Any]) -> list[Sample]:
    """Run a campaign with everything stored, and return about two samples a second."""
    sampler = _Sampler()
    with tempfile.TemporaryDirectory() as folder:
        run_campaign(plan_campaign(load_campaign(campaign), folder), Options(linger_s=0), sampler)
    return sampler.samples
