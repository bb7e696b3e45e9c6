"""Runs a campaign through the real farm, and samples it on the way."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from farm.driving.campaign.loading import load_campaign
from farm.engine.planning.plan import plan_campaign
from farm_actors.launch.one_off import Options, run_campaign

WORKLOADS = Path(__file__).with_name("workloads.py")


class Sample(NamedTuple):
    """One moment of a campaign. `ended` counts runs; memory and CPU time go by actor class."""

    at: float
    tests: int
    ended: int
    memory_bytes: dict[str, int]
    cpu_s: dict[str, float]


class _Sampler:
    def __init__(self) -> None:
        self.samples: list[Sample] = []
        self._actors: dict[str, psutil.Process] = {}

    def started(self, page_url: str) -> None:
        pass

    def ended(self, complete: bool) -> None:
        pass

    @contextmanager
    def progress(self, job: str) -> Iterator[Callable[[dict[str, Any]], None]]:
        yield self._take

    def _take(self, status: dict[str, Any]) -> None:
        if len(self._actors) < 2:
            self._actors = dict(_find_actors())
        job = status["jobs"][0]
        memory = {name: process.memory_info().rss for name, process in self._actors.items()}
        cpu_s = {name: sum(process.cpu_times()[:2]) for name, process in self._actors.items()}
        self.samples.append(
            Sample(time.time(), sum(job["tests"].values()), job["runs"]["done"], memory, cpu_s)
        )


def sampled(campaign: dict[str, Any]) -> list[Sample]:
    """Run a campaign with everything stored, and return about two samples a second."""
    sampler = _Sampler()
    with tempfile.TemporaryDirectory() as folder:
        run_campaign(plan_campaign(load_campaign(campaign), folder), Options(linger_s=0), sampler)
    return sampler.samples


def cpu_ms_per_test(samples: list[Sample], actor: str) -> float:
    """An actor's CPU time from the first sample to the last, idling included."""
    first, last = samples[0], samples[-1]
    return 1000 * (last.cpu_s[actor] - first.cpu_s[actor]) / (last.tests - first.tests)


def _find_actors() -> Iterator[tuple[str, psutil.Process]]:
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            title = " ".join(process.cmdline())
            yield from (
                (name, process) for name in ("Scheduler", "Metrics") if title.startswith(f"ray::{name}")
            )
