"""Which of a farm's pools of simulators drives each setup of a campaign."""

from collections.abc import Sequence

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.paths import file_name


def pools_of(campaign: Campaign, offered: Sequence[SimulatorSpec]) -> dict[str, int]:
    """For each setup, the place in `offered` of its simulator, or of one that would find the same."""
    deciding = [spec.with_shipped_paths(file_name).deciding_options() for spec in offered]
    pools = {}
    for name in campaign.setups:
        spec = campaign.simulator_of(name)
        if spec in offered:
            pools[name] = offered.index(spec)
        elif (options := spec.with_shipped_paths(file_name).deciding_options()) in deciding:
            pools[name] = deciding.index(options)
        else:
            raise InputError(f"setups.{name}: the farm does not run its simulator, {spec.label}.")
    return pools
