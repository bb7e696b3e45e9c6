"""How true the maps and the probabilities are: `python -m benchmarks.safety [SEEDS]`."""

import sys
from typing import Any

import numpy as np

import farm
from benchmarks.known_answers import MAPS, PROBABILITIES, estimated, misjudged
from farm_generators import boundary, sobol

TESTS_FOR_ESTIMATE, TESTS_FOR_MAP = 10_000, 500


def tpe(run: Any) -> None:
    """Optuna's TPE with its defaults, which minimises the same margin."""
    import optuna

    def margin(trial: optuna.Trial) -> float:
        (result,) = run.execute_many([{name: trial.suggest_float(name, 0, 1) for name in run.space}])
        return farm.margin(result, run.setup) or 0.0

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=int(run.rng.integers(2**31)))
    optuna.create_study(sampler=sampler).optimize(margin, n_trials=run.remaining)


def probabilities(seeds: int) -> None:
    """The saving is the drives that plain sampling needs for the same error, over those taken."""
    print(f"{TESTS_FOR_ESTIMATE} tests, {seeds} seeds: truth, held, relative error, saving, high / truth")
    for problem in PROBABILITIES:
        lines, truth = (
            [estimated(problem, TESTS_FOR_ESTIMATE, seed) for seed in range(seeds)],
            problem.probability,
        )
        held = sum(line["low"] <= truth <= line["high"] for line in lines)
        error = np.mean([(line["probability"] / truth - 1) ** 2 for line in lines]) ** 0.5
        saving, high = (
            1 / (truth * error**2) / TESTS_FOR_ESTIMATE,
            np.median([line["high"] for line in lines]),
        )
        print(
            f"{problem.name:26} {problem.size} {truth:6g} {held:4} "
            f"{error:7.1%} {saving:7.0f} {high / truth:7.2f}",
            flush=True,
        )


def maps(seeds: int, searches: dict[str, Any]) -> None:
    """Means over the seeds."""
    print(f"{TESTS_FOR_MAP} tests, {seeds} seeds: misjudged (not explored) by {', '.join(searches)}")
    for problem in MAPS:
        means = (
            np.mean([misjudged(problem, search, TESTS_FOR_MAP, seed) for seed in range(seeds)], axis=0)
            for search in searches.values()
        )
        print(
            f"{problem.name:26} {problem.size}",
            *(f"{wrong:8.2%} ({rest:.1%})" for wrong, rest in means),
            flush=True,
        )


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    probabilities(count)
    maps(max(1, count // 20), {"boundary": boundary.search, "sobol": sobol.search, "Optuna's TPE": tpe})
