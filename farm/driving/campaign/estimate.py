"""`farm run --dry-run`: what a campaign will roughly cost."""

import os
from typing import NamedTuple

from farm.core.wording import duration
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.pools import pools_of
from farm.engine.campaign.budget import TYPICAL_TEST_S
from farm.engine.campaign.runs import RunKey


class Estimate(NamedTuple):
    """`shortest_s` holds if tools submit batches that fill the pool, and `longest_s` if single roads."""

    runs: int
    tests: int
    simulators: int
    test_s: float
    machine_hours: float
    shortest_s: float
    longest_s: float


def estimate(campaign: Campaign, runs: list[RunKey]) -> Estimate:
    """The cost of runs on one simulator. A test takes its typical time, and 48 s of a simulated budget."""
    spec = campaign.simulator_of(runs[0].setup) if runs else campaign.simulator
    test_s = spec.typical_test_s
    simulators = spec.fixed_instances() or ((os.cpu_count() or 1) if spec.only_computes else 1)
    tests = []
    for key in runs:
        setup = campaign.setups[key.setup]
        simulated_s = TYPICAL_TEST_S - 30 + setup.test_charge_s
        cost = {"tests": 1.0, "simulated": simulated_s, "wall": test_s}[setup.budget.kind]
        tests.append(setup.budget.amount / cost)
    total_s = sum(tests) * test_s
    longest_s = max(total_s / simulators, max(tests, default=0) * test_s)
    return Estimate(
        len(tests), round(sum(tests)), simulators, test_s, total_s / 3600, total_s / simulators, longest_s
    )


def describe_estimate(campaign: Campaign, runs: list[RunKey]) -> list[str]:
    """The estimate in words, for each simulator in turn."""
    lines = []
    pools = pools_of(campaign, campaign.simulators())
    for pool, spec in enumerate(campaign.simulators()):
        if own := [key for key in runs if pools[key.setup] == pool]:
            lines += _describe(spec.label, estimate(campaign, own))
    return lines


def _describe(simulator: str, cost: Estimate) -> list[str]:
    takes = duration(cost.longest_s)
    if duration(cost.shortest_s) != takes:
        takes += f", or down to {duration(cost.shortest_s)} if the tools submit batches"
    return [
        f"Simulator:     {simulator} × {cost.simulators} (set with --instances)",
        f"Tests:         about {cost.tests}",
        f"Machine-hours: about {cost.machine_hours:.4g}, at {cost.test_s:g} s a test",
        f"Duration:      about {takes}, start-up and generation time aside",
    ]
