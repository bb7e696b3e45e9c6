"""Apex against the other built-in generators, by the report's own measures.

Runs have 150 tests. Apex was developed under `sbst21` and drivers like `slippery`; the rest is held out.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from scipy.stats import mannwhitneyu

from benchmarks.generator_runs import measure
from farm.driving.setup import Setup
from farm.driving.simulators.builtin.profile import Profile, load_profile
from farm.driving.simulators.registry import parse_simulator
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.statistics import holm

TOOLS = ("apex", "random", "frenetic", "deeper", "gabexploit", "gabexplore", "swat")
SETUPS: dict[str, dict[str, Any]] = {
    "sbst21": {},
    "unlimited": {"speed_limit_kmh": None, "oob_tolerance": 0.95},
    "fast": {
        "map_size": 300,
        "lane_width_m": 5,
        "speed_limit_kmh": 120,
        "aggression": 1.0,
        "oob_tolerance": 0.5,
    },
    "strict": {"map_size": 150, "speed_limit_kmh": 50, "aggression": 0.6, "oob_tolerance": 0.3},
}


def profiles() -> dict[str, Profile]:
    """Other drivers under the first setup. The last has little grip and no gaps in its map to cut across."""
    default = load_profile()
    slippery = default.parameters._replace(grip_mps2=4.5)
    return {"perturbed": default.perturbed(0.2, seed=7), "slippery": Profile(slippery, graph="even")}


def conditions(folder: Path) -> Iterator[tuple[str, Setup, SimulatorSpec]]:
    for name, values in SETUPS.items():
        yield name, Setup.model_validate(values), parse_simulator("builtin")
    for name, profile in profiles().items():
        profile.write(folder / name)
        yield name, Setup.model_validate({}), parse_simulator({"profile": str(folder / name)})


def compare(runs: pd.DataFrame) -> str:
    """Apex's figures over its rivals', and how surely it leads in coverage."""
    means = runs.groupby("tool").mean()
    apex, others = means.loc["apex"], means.drop("apex")
    coverage = {tool: rows["coverage"] for tool, rows in runs.groupby("tool")}
    p_values = [mannwhitneyu(coverage["apex"], coverage[tool]).pvalue for tool in others.index]
    ratios = [
        f"{name} {apex[name] / rivals[name].max():.2f} × {rivals[name].idxmax()}'s"
        for name, rivals in (
            ("distinct", others.loc[["frenetic"]]),
            ("coverage", others),
            ("sparseness", others),
        )
        if rivals[name].max() > 0
    ]
    place = 1 + int((others["coverage"] >= apex["coverage"]).sum())
    return (
        f"apex: {', '.join(ratios)}; place {place} in coverage, "
        f"p <= {max(holm(p_values)):.1e} against each rival (two-sided Mann-Whitney, Holm)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conditions", nargs="*", help=f"of {', '.join([*SETUPS, *profiles()])}; default all")
    parser.add_argument("--repetitions", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    if unknown := set(options.conditions) - {*SETUPS, *profiles()}:
        parser.error(f"unknown condition {unknown.pop()}")
    seeds = range(options.first_seed, options.first_seed + options.repetitions)
    with tempfile.TemporaryDirectory() as folder:
        for name, setup, simulator in conditions(Path(folder)):
            if options.conditions and name not in options.conditions:
                continue
            runs = pd.DataFrame(measure(tool, setup, seed, simulator) for tool in TOOLS for seed in seeds)
            print(f"\n{name}: means of {len(seeds)} runs")
            print(runs.groupby("tool", sort=False).mean().to_string(float_format="{:.2f}".format))
            print(compare(runs), flush=True)


if __name__ == "__main__":
    main()
