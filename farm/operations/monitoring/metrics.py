"""The farm's Prometheus metrics, read off its running totals at each scrape."""

from collections.abc import Collection, Iterable, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric

from farm.operations.monitoring.jobs import RUN_STATUSES, JobTally
from farm.operations.monitoring.pool import STATES, PoolTally
from farm.operations.monitoring.problems import Problem

# Prometheus keeps `job` for itself, and two jobs may share a campaign's name.
_JOB = ["campaign", "job_id"]
_TOOL = [*_JOB, "tool", "setup"]


def farm_metrics(simulator: str, finished: bool) -> list[Metric]:
    info = GaugeMetricFamily("farm_info", "Always 1; names the simulator.", labels=["simulator"])
    info.add_metric([simulator], 1)
    return [info, GaugeMetricFamily("farm_finished", "1 once a one-off farm has ended its job.", finished)]


def problem_metrics(problems: Iterable[Problem], jobs: Mapping[str, JobTally]) -> list[Metric]:
    labels = ["problem", "node", *_JOB]
    gauge = GaugeMetricFamily("farm_problem", "1 for each problem that the live page shows.", labels=labels)
    for name, node, job in dict.fromkeys((one.name, one.node or "", one.job or "") for one in problems):
        gauge.add_metric([name, node, jobs[job].campaign.name if job else "", job], 1)
    return [gauge]


def tool_metrics(jobs: Iterable[JobTally]) -> list[Metric]:
    tests = CounterMetricFamily("farm_tests", "Tests charged and stored.", labels=[*_TOOL, "outcome"])
    obes = CounterMetricFamily("farm_obes", "Out-of-bound episodes found.", labels=_TOOL)
    generation = CounterMetricFamily("farm_generation_seconds", "Time spent making roads.", labels=_TOOL)
    budget = GaugeMetricFamily(
        "farm_budget_used_ratio", "Share of the budget spent, as a mean.", labels=_TOOL
    )
    runs = GaugeMetricFamily("farm_runs", "Runs, by status.", labels=[*_TOOL, "status"])
    for job in jobs:
        for tool in job.tools.values():
            labels = [job.campaign.name, job.id, tool.tool, tool.setup]
            for outcome, count in tool.tests.items():
                tests.add_metric([*labels, outcome], count)
            for status in RUN_STATUSES:
                runs.add_metric([*labels, status], tool.runs[status])
            obes.add_metric(labels, tool.obes)
            generation.add_metric(labels, tool.generation_s)
            budget.add_metric(labels, tool.budget_used_ratio)
    return [tests, obes, generation, budget, runs]


_JOB_GAUGES = {
    "farm_progress_ratio": "Share of the job that is done; an ended run counts as whole, unless all crashed.",
    "farm_time_left_seconds": "Estimated time until the job ends; absent while there is no estimate.",
    "farm_queue_depth": "Valid roads that wait for a simulator.",
    "farm_job_paused": "1 while the job is paused.",
    "farm_last_test_age_seconds": "Time since the job's latest test, start or pause.",
    "farm_last_flush_age_seconds": "Time since the results folder was last up to date.",
    "farm_results_disk_free_bytes": "Free space on the results folder's disk; absent on S3.",
    "farm_results_disk_size_bytes": "Size of the results folder's disk.",
}


def _job_gauges(job: JobTally, now: float, is_held: bool) -> dict[str, float | None]:
    always: dict[str, float | None] = {"farm_progress_ratio": job.progress(), "farm_queue_depth": job.queued}
    if job.end:
        return always
    return always | {
        "farm_time_left_seconds": None if is_held else job.time_left_s(),
        "farm_job_paused": job.paused,
        "farm_last_test_age_seconds": now - job.advanced_at,
        "farm_last_flush_age_seconds": now - job.flushed_at,
        "farm_results_disk_free_bytes": job.disk_free_bytes,
        "farm_results_disk_size_bytes": job.disk_total_bytes,
    }


def job_metrics(jobs: Iterable[JobTally], now: float, held: Collection[str]) -> list[Metric]:
    gauges = {name: GaugeMetricFamily(name, text, labels=_JOB) for name, text in _JOB_GAUGES.items()}
    wait = HistogramMetricFamily("farm_queue_wait_seconds", "A road's wait for a simulator.", labels=_JOB)
    for job in jobs:
        labels = [job.campaign.name, job.id]
        wait.add_metric(labels, job.queue_wait.buckets(), job.queue_wait.sum_s)
        for name, value in _job_gauges(job, now, job.id in held).items():
            if value is not None:
                gauges[name].add_metric(labels, value)
    return [wait, *gauges.values()]


def pool_metrics(pool: PoolTally, now: float) -> list[Metric]:
    simulators = GaugeMetricFamily("farm_simulators", "Simulators, by state.", labels=["node", "state"])
    restarts = CounterMetricFamily(
        "farm_simulator_restarts", "Simulators that hung, crashed or failed to start.", labels=["node"]
    )
    simulation = HistogramMetricFamily("farm_simulation_seconds", "Clock time of a drive.", labels=["node"])
    for name, node in pool.nodes.items():
        for state in STATES:
            simulators.add_metric([name, state], node.states[state])
        restarts.add_metric([name], node.restarts)
        simulation.add_metric([name], node.simulation.buckets(), node.simulation.sum_s)
    silence = GaugeMetricFamily(
        "farm_scheduler_report_age_seconds", "Time since the scheduler reported.", now - pool.observed_at
    )
    return [simulators, restarts, simulation, silence]
