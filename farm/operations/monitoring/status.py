"""The parts of `/status.json`, in built-in types."""

from collections.abc import Mapping
from typing import Any

from farm.operations.monitoring.jobs import OUTCOMES, RUN_STATUSES, JobTally, ToolTally
from farm.operations.monitoring.pool import STATES, UNPLACED, PoolTally
from farm.operations.monitoring.problems import Problem
from farm.operations.monitoring.runbook import first_step


def describe_health(
    problems: list[Problem], jobs: Mapping[str, JobTally], is_one_off: bool
) -> dict[str, Any]:
    return {
        "level": problems[0].severity if problems else "ok",
        "problems": [
            _describe_problem(problem, jobs.get(problem.job or ""), is_one_off) for problem in problems
        ],
    }


def _describe_problem(problem: Problem, job: JobTally | None, is_one_off: bool) -> dict[str, Any]:
    words = [*problem.words, *([("JOB", job.id), ("DIR", job.location)] if job else [])]
    words += [("NODE", problem.node)] if problem.node else []
    advice = first_step(problem.name, words, is_one_off)
    return {key: getattr(problem, key) for key in ("severity", "name", "message", "node", "job")} | {
        "advice": advice
    }


def describe_job(job: JobTally, now: float, is_held: bool) -> dict[str, Any]:
    tools = job.tools.values()
    return {
        "id": job.id,
        "campaign": job.campaign.name,
        "track": job.campaign.track,
        "status": job.status,
        "location": job.location,
        "opened_at": job.opened_at,
        "elapsed_s": job.elapsed_s(now),
        "progress": job.progress(),
        "size": job.size,
        "trouble": job.trouble,
        "cause": job.cause if job.trouble or job.end == "failed" else None,
        "held_up": is_held and job.status == "running",
        "time_left_s": None if is_held else job.time_left_s(),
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
