"""The same drives without the farm: in a plain process pool, as an Optuna study, and as Ray Tune trials.

Each validates, drives and judges recorded roads on the built-in simulator, with a process for each CPU, and
gives its tests a second once it is under way. Only the farm stores traces.
"""

import io
import multiprocessing
import tempfile
import time
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.workloads import recorded_points
from farm.driving.oracle.judge import judge_and_cut
from farm.driving.scenario.roads.validity import validate
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.builtin.simulator import BuiltinSimulator
from farm_actors.cluster.allotment import allotted_cpus
from farm_actors.cluster.environment import variables
from farm_actors.cluster.start import connect

_SETUP = Setup()
_SIMULATOR = BuiltinSimulator()
_roads = cache(recorded_points)


def plain_pool(tests: int, batch: int) -> float:
    """It stores nothing, and sends only a road's number there and a figure back."""
    with multiprocessing.get_context("spawn").Pool(allotted_cpus(), _test, (0,)) as pool:
        return _rate([time.time() for _ in pool.imap_unordered(_test, range(tests), batch)])


def cpu_ms_per_test() -> float:
    """In a loop of this process."""
    _test(0)
    began = time.process_time()
    for number in range(len(_roads())):
        _test(number)
    return 1000 * (time.process_time() - began) / len(_roads())


def optuna_study(tests: int) -> float:
    """A trial for each test, with the random sampler and a journal file."""
    workers = allotted_cpus()
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(workers, _test, (0,)) as pool,
    ):
        study = _study(folder)
        pool.map(partial(_optimize, folder), [tests // workers] * workers, chunksize=1)
        return _rate([trial.datetime_complete.timestamp() for trial in study.trials])


def tune_trials(tests: int, tests_per_trial: int) -> float:
    """Trials that report after each test, in actors that are reused."""
    finding_this_module = variables({"PYTHONPATH": str(Path(__file__).resolve().parents[2])})
    with (
        finding_this_module,
        connect(),
        redirect_stdout(io.StringIO()),
        tempfile.TemporaryDirectory() as folder,
    ):
        from ray import tune

        def trial(config: dict[str, Any]) -> None:
            for number in range(config["first"], config["first"] + tests_per_trial):
                tune.report({"max_oob": _test(number)})
                with Path(folder, "ends").open("a") as ends:
                    print(time.time(), file=ends)

        tune.Tuner(
            trial,
            param_space={"first": tune.randint(0, len(_roads()))},
            tune_config=tune.TuneConfig(num_samples=tests // tests_per_trial, reuse_actors=True),
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        ).fit()
        return _rate([float(line) for line in Path(folder, "ends").read_text().split()])


def _test(number: int) -> float:
    road = validate(_roads()[number % len(_roads())]).road
    if road is None:
        return 0.0
    return judge_and_cut(road, _SETUP, _SIMULATOR.drive(road, _SETUP))[0].max_oob or 0.0


def _study(folder: str) -> Any:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    storage = JournalStorage(JournalFileBackend(f"{folder}/journal"))
    sampler = optuna.samplers.RandomSampler()
    return optuna.create_study(storage=storage, sampler=sampler, study_name="roads", load_if_exists=True)


def _optimize(folder: str, trials: int) -> None:
    _study(folder).optimize(lambda trial: _test(trial.suggest_int("road", 0, len(_roads()) - 1)), trials)


def _rate(ends: Sequence[float]) -> float:
    """Without the first fifth, in which not every worker is up."""
    steady = sorted(ends)[len(ends) // 5 :]
    return (len(steady) - 1) / (steady[-1] - steady[0])
