"""Splits a large pool of quick simulators, so that no one process has to handle every test.

A partition is a scheduler with its share of the simulators, and a writer of the runs that it is given. One
scheduler can keep only a few built-in simulators busy, so a run loses nothing by having no more than those.
"""

from farm.driving.campaign.campaign import Campaign
from farm.driving.simulators.spec import SimulatorSpec

SIMULATORS_PER_PARTITION = 4


def partitions_of(campaign: Campaign, runs: int, cpus: int | None) -> list[SimulatorSpec]:
    """Each partition's simulators, or [] where one scheduler serves better. `cpus` are a local farm's."""
    spec, *others = campaign.simulators()
    is_quick = spec.kind == "builtin" and not any(setup.agent for setup in campaign.setups.values())
    # Reused drives are known to one scheduler alone.
    if others or not is_quick or campaign.reuse_drives:
        return []
    size = spec.fixed_instances() or cpus or 0
    count = min(size // SIMULATORS_PER_PARTITION, runs, campaign.parallel_runs or runs)
    shares = [len(range(first, size, count)) for first in range(count)] if count > 1 else []
    return [spec.model_copy(update={"instances": share}) for share in shares]
