"""`farm run`."""

from typing import Annotated

import typer

from farm.cli import options as flag
from farm.core.errors import InputError
from farm_actors.cluster.start import prepare_local_start

# The old pipeline's defaults, for runs that use its flags.
_OLD_TOLERANCE = 0.95


def run(
    campaign: flag.CampaignSource = None,
    generator: flag.Generators = None,
    budget: flag.Budget = None,
    repetitions: flag.Repetitions = None,
    seed: flag.Seed = None,
    map_size: flag.MapSize = None,
    oob_tolerance: flag.Tolerance = None,
    speed_limit: flag.SpeedLimit = None,
    agent: flag.Agent = None,
    simulator: flag.Simulator = None,
    instances: flag.Instances = None,
    out: flag.Out = None,
    address: flag.RayAddress = None,
    metrics_port: flag.MetricsPort = None,
    metrics_host: flag.MetricsHost = "127.0.0.1",
    linger: flag.Linger = None,
    log_format: flag.Logging = flag.LogFormat.text,
    module_path: flag.OldPath = None,
    module_name: flag.OldModule = None,
    class_name: flag.OldClass = None,
    time_budget: flag.OldBudget = None,
    shard: flag.Shard = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the campaign and estimate its cost.")
    ] = False,
) -> None:
    """Run a campaign: generators make roads, simulators drive them, and a report compares the tools."""
    if not (address or dry_run):
        prepare_local_start()  # First, so that it loads on another core while this process does.
    from farm.cli.terminal import carry_out
    from farm.driving.campaign.flags import (
        agent_from_flag,
        campaign_from_flags,
        setup_from_flags,
        tools_from_flags,
        with_simulator_flags,
    )
    from farm.driving.generators.inspection import tool_from_old_flags
    from farm.engine.planning.plan import plan_campaign
    from farm_actors.launch.one_off import Options

    tools = tools_from_flags(generator or [])
    if module_path or module_name or class_name:
        if not (module_name and class_name):
            raise InputError("An old-style generator needs both --module-name and --class-name.")
        tools[class_name] = tool_from_old_flags(module_path, module_name, class_name)
        oob_tolerance = _OLD_TOLERANCE if oob_tolerance is None and not campaign else oob_tolerance
    if budget and time_budget is not None:
        raise InputError("Give --budget or --time-budget, not both.")
    budget = budget if time_budget is None else f"{time_budget:f}s"
    setup = setup_from_flags(budget, repetitions, map_size, oob_tolerance, speed_limit)
    wanted = campaign_from_flags(campaign, tools, setup | {"agent": agent_from_flag(agent)}, seed)
    wanted = with_simulator_flags(wanted, simulator, instances)
    try:
        plan = plan_campaign(wanted, out, shard)
    except InputError as error:
        in_file = campaign and not tools and str(error).startswith(("tools.", "setups.", "simulator:"))
        raise InputError(f"{campaign}: {error}" if in_file else str(error)) from None
    if dry_run:
        print(plan.describe())
        return
    carry_out(plan, Options(address, metrics_host, metrics_port, linger), log_format)
