"""The parts of `/status.json`, in built-in types."""

from typing import Any

from farm.operations.monitoring.health import Problem
from farm.operations.monitoring.jobs import OUTCOMES, RUN_STATUSES, JobTally, ToolTally
from farm.operations.monitoring.pool import STATES, UNPLACED, PoolTally


def describe_health(problems: list[Problem]) -> dict[str, Any]:
    return {
        "level": problems[0].severity if problems else "ok",
        "problems": [problem._asdict() for problem in problems],
    }


def describe_job(job: JobTally, now: float) -> dict[str, Any]:
    tools = job.tools.values()
    return {
        "id": job.id,
        "campaign": job.campaign.name,
        "track": job.campaign.track,
        "status": job.status,
        "location": job.location,
        "opened_at": job.opened_at,
        "elapsed_s": (now if job.closed_at is None else job.closed_at) - job.opened_at + job.earlier_s,
        "progress": job.progress(),
        "size": job.size,
        "trouble": job.trouble,
        "time_left_s": job.time_left_s(),
        "queued": job.queued,
        "tests": {outcome: sum(tool.tests[outcome] for tool in tools) for outcome in OUTCOMES},
        "obes": sum(tool.obes for tool in tools),
        "runs": {status: sum(tool.runs[status] for tool in tools) for status in RUN_STATUSES},
        "flush_age_s": None if job.end else now - job.flushed_at,
        "disk_free_bytes": job.disk_free_bytes,
        "tools": [_describe_tool(tool) for tool in tools],
    }


def _describe_tool(tool: ToolTally) -> dict[str, Any]:
    return {
        "tool": tool.tool,
        "setup": tool.setup,
        "budget": str(tool.budget),
        "budget_used_ratio": tool.budget_used_ratio,
        "progress": tool.progress,
        "tests": dict(tool.tests),
        "obes": tool.obes,
        "runs": {status: tool.runs[status] for status in RUN_STATUSES},
        "generation_s": tool.generation_s,
    }


def describe_nodes(pool: PoolTally, now: float) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "simulators": {state: node.states[state] for state in STATES},
            "restarts": node.restarts,
        }
        for name, node in sorted(pool.nodes.items())
        if node.states or node.recent_restarts.total(now)
    ]


def describe_simulators(pool: PoolTally) -> list[dict[str, Any]]:
    return [
        {
            "name": simulator.name,
            "node": simulator.node or UNPLACED,
            "state": simulator.state,
            "state_age_s": round(simulator.state_age_s, 1),
            "tests": simulator.tests,
            "job": simulator.job,
            "run": simulator.run and str(simulator.run),
        }
        for simulator in pool.simulators
    ]
