"""Spreads the trials of `farm evaluate` over Ray."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, as_completed
from functools import partial
from typing import Any

from farm.regression.evaluation.entrants import Entrant
from farm.regression.evaluation.splits import Split
from farm.regression.evaluation.trial import Call, Evaluation, failed_calls
from farm_actors.cluster.start import connect

Trial = Future[list[Call]]


def run_evaluation(
    evaluation: Evaluation, address: str | None = None, on_trial: Callable[[], None] = lambda: None
) -> list[Call]:
    """Every tool's calls on every split, by tool and then repetition.

    A built-in tool's repetitions are Ray tasks. A server does its own computing and keeps one set of labels,
    so its repetitions follow each other, from this process, to which a loopback address refers.
    """
    built_in = [entrant for entrant in evaluation.entrants if not entrant.is_remote]
    calls: list[Call] = []
    if built_in:
        with connect(address):
            for trial in _on_ray(evaluation, built_in):
                calls += trial
                on_trial()
    # Afterwards, so that on a laptop the servers are not timed while Ray has every core.
    servers = [entrant for entrant in evaluation.entrants if entrant.is_remote]
    for future in as_completed([future for server in servers for future in _in_turn(evaluation, server)]):
        calls += future.result()
        on_trial()
    names = [entrant.name for entrant in evaluation.entrants]
    return sorted(calls, key=lambda call: (names.index(call.tool), call.repetition))


def _on_ray(evaluation: Evaluation, entrants: list[Entrant]) -> Iterator[list[Call]]:
    import ray

    shared, task = ray.put(evaluation), ray.remote(num_cpus=1, max_retries=0)(_trial)
    pending: dict[Any, Callable[[str, str], list[Call]]] = {
        task.remote(shared, entrant, split): partial(failed_calls, entrant, split)
        for entrant in entrants
        for split in evaluation.splits
    }
    while pending:
        (done,), _ = ray.wait(list(pending))
        as_failed = pending.pop(done)
        try:
            yield ray.get(done)
        except ray.exceptions.RayError as error:
            yield as_failed("crashed", str(error))


def _trial(evaluation: Evaluation, entrant: Entrant, split: Split) -> list[Call]:
    return evaluation.trial(entrant, split)


def _in_turn(evaluation: Evaluation, server: Entrant) -> list[Trial]:
    futures = [Trial() for _ in evaluation.splits]

    def call_all() -> None:
        for future, split in zip(futures, evaluation.splits, strict=True):
            try:
                future.set_result(evaluation.trial(server, split))
            except Exception as error:
                future.set_exception(error)

    # A daemon, unlike an executor's thread, does not hold up Ctrl-C until a hung call's deadline.
    threading.Thread(target=call_all, daemon=True).start()
    return futures
