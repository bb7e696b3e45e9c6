"""What a tool's tasks need, and where they run."""

import hashlib
import logging
from functools import reduce
from typing import Any, NamedTuple

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.sandboxing import is_built_in
from farm.driving.campaign.tool import Tool
from farm.driving.generators.inspection import is_old_style
from farm.driving.simulators.spec import MAX_INSTANCES, SimulatorSpec
from farm_actors.cluster import nodes
from farm_actors.cluster.environment import UNFORKED
from farm_actors.cluster.start import is_local
from farm_actors.driving.generator_task import generate, generate_in_fresh_process

_log = logging.getLogger("farm")


class Placement(NamedTuple):
    """Tools of one `group` may follow each other in a worker. `packages` are for the executor to install."""

    task: Any
    options: dict[str, Any]
    group: str
    packages: tuple[str, ...] = ()


def placement_of(
    job: str, name: str, tool: Tool, simulators: list[SimulatorSpec], sandboxed: bool
) -> Placement:
    """Raises `InputError` for needs that a local farm can never meet."""
    needs = {"CPU": tool.cpus, "GPU": tool.gpus, "memory": float(tool.memory or 0)}
    needs = {resource: amount for resource, amount in needs.items() if amount}
    if needs and not any(reduce(_beside, simulators, node).room_for(needs) for node in nodes.alive()):
        asked = ", ".join(f"{resource} {amount:.10g}" for resource, amount in needs.items())
        if is_local():
            raise InputError(
                f"tools.{name}: it asks for {asked}, more than this machine has beside the simulators."
            )
        _log.warning(
            "Tool %s asks for %s, which no node has beside its simulators; its runs wait.", name, asked
        )
    options = nodes.reserving(needs)
    if sandboxed:  # It leaves nothing in its worker, and gets its packages in the sandbox.
        return Placement(generate, options, "")
    group = "" if is_built_in(tool) else hashlib.sha256(f"{job}\0{name}".encode()).hexdigest()[:16]
    packages = tool.requirements()
    if group:
        # Ray reuses a worker only within one runtime environment.
        options["runtime_env"] = {"env_vars": {"FARM_TOOL": group}}
        if tool.cpus > 1:
            # In a fork, NumPy has already settled on one thread.
            options["runtime_env"]["env_vars"][UNFORKED] = "1"
    # Old-style tools keep state all over their process, and a worker holds on to its GPU memory.
    is_single_use = tool.gpus or is_old_style(tool)
    return Placement(
        generate_in_fresh_process if is_single_use else generate, options, group, tuple(packages)
    )


def is_only_computing(campaign: Campaign) -> bool:
    """Whether the campaign is known to wait for nothing but CPUs: no user's code, and no clock."""
    return (
        all(spec.only_computes for spec in campaign.simulators())
        and all(map(is_built_in, campaign.tools.values()))
        and all(setup.budget.kind != "wall" for setup in campaign.setups.values())
    )


def _beside(node: nodes.Node, simulator: SimulatorSpec) -> nodes.Node:
    """The node without what simulators reserve there. Where Ray spreads a fixed pool can't be known."""
    each, fixed = simulator.resources(), simulator.fixed_instances()
    if not each or (fixed and not is_local()):
        return node
    count = min(node.room_for(each), fixed or MAX_INSTANCES)
    left = {name: amount - count * each.get(name, 0) for name, amount in node.resources.items()}
    return node._replace(resources=left)
