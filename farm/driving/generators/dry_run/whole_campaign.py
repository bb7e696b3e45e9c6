"""`farm check` of a campaign: one short run of each tool, in the environment that it would really have."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.tool import Tool
from farm.driving.generators.built_in import check_built_in
from farm.driving.generators.dry_run.checks import Check
from farm.driving.generators.dry_run.private_copy import PrivateCopies
from farm.driving.generators.inspection import check_tool
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.setup import AgentOptions, Setup
from farm.driving.simulators.registry import parse_simulator


def check_tools(campaign: Campaign, limits: Setup, run_campaign: Callable[..., object]) -> list[Check]:
    """What became of each tool. `run_campaign` is `farm.run`, which lies in a higher layer."""
    checks = {name: Check(name, "cancelled") for name in campaign.tools}
    startable = {}
    for name, tool in campaign.tools.items():
        try:
            check_tool(tool)
            check_built_in(tool, campaign.setups)
            startable[name] = tool
        except InputError as error:
            checks[name].status, checks[name].error = "crashed", str(error)
    if not startable:
        return list(checks.values())
    with tempfile.TemporaryDirectory(prefix="farm-check-", ignore_cleanup_errors=True) as folder:
        copies = PrivateCopies(Path(folder))
        startable = {name: copies.of(tool) for name, tool in startable.items()}
        run_campaign(
            _shrunken(campaign, startable, limits).model_dump(mode="json"), out=Path(folder, "results")
        )
        results = ResultsFolder.open(Path(folder, "results"))
        for test in results.table("tests", ["tool", "outcome", "reason"]).to_pylist():
            checks[test["tool"]].count([(test["outcome"], test["reason"])])
        for run in results.table("runs", ["tool", "status", "error"]).to_pylist():
            check = checks[run["tool"]]
            check.status, check.error = run["status"], run["error"] and copies.as_original(run["error"])
    return list(checks.values())


def _shrunken(campaign: Campaign, tools: dict[str, Tool], limits: Setup) -> Campaign:
    """One short run a tool, under the first setup, that any machine can hold."""
    name, setup = next(iter(campaign.setups.items()))
    shorter: dict[str, Any] = {
        "budget": limits.budget,
        "generation_budget": min(limits.generation_budget, setup.generation_budget),
        "repetitions": 1,
        "simulator": None,
        "agent": None,
        "agent_options": AgentOptions(),
        "noise_m": 0,  # These two need an agent.
        "delay_s": 0,
    }
    unreserved = {"cpus": 0, "gpus": 0, "memory": None}
    return campaign.model_copy(
        update={
            "simulator": parse_simulator("builtin"),
            "setups": {name: setup.model_copy(update=shorter)},
            "tools": {key: tool.model_copy(update=unreserved) for key, tool in tools.items()},
        }
    )
