"""Covers a setup's parameters evenly."""

import farm
from farm_generators.common import require_space

# A power of two, at which a Sobol sequence is balanced.
_BATCH = 64


def search(run: farm.Run) -> None:
    """A scrambled Sobol sequence over the ranges of a scenario's parameters."""
    from scipy.stats import qmc

    space = require_space(run, "sobol")
    if not space.dimensions:
        run.execute({})
        return
    sequence = qmc.Sobol(space.dimensions, rng=run.rng)
    while True:
        run.execute_many(space.at(sequence.random(_BATCH), evenly=True))
