"""Which of a farm's pools of simulators drives each setup of a campaign."""

from collections.abc import Sequence
from itertools import combinations

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.identity import identity_of
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.identity import differences


def pools_of(campaign: Campaign, offered: Sequence[SimulatorSpec]) -> dict[str, int]:
    """For each setup, the place in `offered` of its simulator, or of one that would find the same."""
    pools = {}
    for name in campaign.setups:
        spec = campaign.simulator_of(name)
        fitting = [one for one in offered if one == spec] or [
            one for one in offered if _drive_alike(one, spec)
        ]
        if not fitting:
            raise InputError(f"setups.{name}: the farm does not run its simulator, {spec.label}.")
        pools[name] = offered.index(fitting[0])
    return pools


def require_own_instances(pools: Sequence[SimulatorSpec]) -> None:
    """Raise `InputError` if two pools would drive one running instance at once."""
    for one, other in combinations(pools, 2):
        if both := one.instances_taken() & other.instances_taken():
            raise InputError(
                f"Two simulators with different options attach to {min(both)}, "
                "which drives one road at a time. Give them the same options, or an instance each."
            )


def _drive_alike(one: SimulatorSpec, other: SimulatorSpec) -> bool:
    return not differences(identity_of(one, Setup(), None), identity_of(other, Setup(), None))
