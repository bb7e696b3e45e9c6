"""A farm's status in the terminal: live while a job runs, and once for `farm status`."""

import time
from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self, TextIO

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from farm.core.wording import count_of, duration, one_line

if TYPE_CHECKING:
    from farm.engine.track import TextTable

Status = dict[str, Any]

_FIRST_GAP_S, _LONGEST_GAP_S = 5.0, 60.0
_MAX_LISTED = 5
_COLOURS = {"ok": "green", "warning": "yellow", "critical": "bold red"}
_VERDICTS = {"ok": "Healthy", "warning": "Needs attention", "critical": "In trouble"}


class ProgressDisplay:
    """One job's progress on standard error. Off a terminal: plain lines, ever more rarely."""

    def __init__(self, job: str, file: TextIO | None = None) -> None:
        self._job = job
        self._console = Console(file=file, stderr=True)
        self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._gap_s = _FIRST_GAP_S
        self._due_at = time.monotonic() + _FIRST_GAP_S
        self._problems: set[tuple[str, str | None]] = set()

    def __enter__(self) -> Self:
        if self._console.is_interactive:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._live.stop()

    def update(self, status: Status) -> None:
        job = next((job for job in status["jobs"] if job["id"] == self._job), None)
        if job is None:
            return
        problems = [p for p in status["health"]["problems"] if p["job"] in (None, self._job)]
        if self._console.is_interactive:
            tools = _tool_table(job, max(3, self._console.height - 7 - _MAX_LISTED))
            lines: list[RenderableType] = [
                _text(_job_line(job), "bold"),
                tools,
                _text(_pool_line(status), "dim"),
            ]
            self._live.update(Group(*lines, *_problem_lines(problems)), refresh=True)
        else:
            self._print_lines(job, problems)

    def _print_lines(self, job: Status, problems: list[Status]) -> None:
        lines = [f"{p['severity']}: {p['message']}" for p in problems if _subject(p) not in self._problems]
        self._problems = {_subject(problem) for problem in problems}
        if time.monotonic() >= self._due_at:
            self._gap_s = min(_LONGEST_GAP_S, self._gap_s * 1.5)
            self._due_at = time.monotonic() + self._gap_s
            lines.append(_job_line(job))
            lines += [
                f"  {_tool_name(job, tool)}: {_percent(tool)}, {_totals(job, tool)}"
                for tool in _most_active(job["tools"], 20)
            ]
        for line in lines:
            self._console.print(_text(line), soft_wrap=True)


def print_status(status: Status) -> None:
    """Print health, jobs, nodes and recent errors on standard output."""
    console = Console()
    level = status["health"]["level"]
    console.print(_text(_VERDICTS[level], _COLOURS[level]) + _text(f". {_pool_line(status)}"), soft_wrap=True)
    for line in _problem_lines(status["health"]["problems"], with_advice=True):
        console.print(line, soft_wrap=True)
    for job in status["jobs"]:
        console.print()
        console.print(_text(f"[{job['id']}] {_job_line(job)}", "bold"), soft_wrap=True)
        if job.get("cause"):
            console.print(_text(job["cause"]), soft_wrap=True)
        if job["tools"]:
            console.print(_tool_table(job, len(job["tools"])))
    if not status["jobs"]:
        console.print("\nNo jobs.")
    if status["nodes"]:
        console.print("", _node_table(status["nodes"]))
    if status["errors"]:
        console.print("\nRecent errors", style="bold")
    for error in status["errors"][:_MAX_LISTED]:
        where = "".join(f", {part}" for part in (error["node"], error["run"]) if part)
        age = duration(status["time"] - error["at"])
        console.print(_text(f"{age} ago{where}: {error['message']}"), soft_wrap=True)


def print_totals(tables: Iterable["TextTable"], console: Console) -> None:
    """Print the tables that a campaign ends with."""
    for totals in tables:
        table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for number, heading in enumerate(totals.header):
            table.add_column(heading, justify="left" if number < totals.names else "right", overflow="fold")
        for row in totals.rows:
            table.add_row(*(Text(one_line(cell)) for cell in row))
        console.print(Text(totals.title))
        console.print(table)


def _text(words: str, style: str = "") -> Text:
    """Users' names may hold Rich's markup or a terminal's escape codes; neither may take effect."""
    return Text("".join(letter if letter.isprintable() else " " for letter in words), style)


def _subject(problem: Status) -> tuple[str, str | None]:
    return problem["name"], problem["node"]


def _percent(part: Status) -> str:
    return f"{int(part['progress'] * 100 + 1e-6)}%"


def _totals(job: Status, part: Status) -> str:
    if job.get("track", "driving") != "driving":
        return _runs(part["runs"])
    others = part["tests"].get("fail", 0) - part["obes"]
    found = count_of(part["obes"], "OBE") + f", {count_of(others, 'other failure')}" * (others > 0)
    return f"{count_of(sum(part['tests'].values()), 'test')}, {found}"


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def _runs(runs: dict[str, int]) -> str:
    trouble = _counts({status: runs[status] for status in ("crashed", "timeout")})
    return f"{runs['done']}/{sum(runs.values())} done" + (f", {trouble}" if trouble else "")


def _job_line(job: Status) -> str:
    totals = "" if job.get("hidden") else f", {_totals(job, job)}"
    figures = f"{_percent(job)}{totals} in {duration(job['elapsed_s'])}"
    state = job.get("trouble") or ("held up" if job.get("held_up") else job["status"])
    line = f"{job['campaign']}: {state}, {figures}"
    return line if job["time_left_s"] is None else f"{line}, about {duration(job['time_left_s'])} left"


def _pool_line(status: Status) -> str:
    states = Counter(simulator["state"] for simulator in status["simulators"])
    return f"Simulators ({status['simulator']}): {_counts(dict(sorted(states.items()))) or 'none'}"


def _problem_lines(problems: list[Status], with_advice: bool = False) -> list[Text]:
    lines = []
    for problem in problems[:_MAX_LISTED]:
        lines.append(_text(f"! {problem['message']}", _COLOURS[problem["severity"]]))
        lines += [_text(f"  {problem['advice']}")] if with_advice and "advice" in problem else []
    if len(problems) > _MAX_LISTED:
        lines.append(Text(f"! and {len(problems) - _MAX_LISTED} more"))
    return lines


def _tool_name(job: Status, tool: Status) -> str:
    one_setup = all(other["setup"] == tool["setup"] for other in job["tools"])
    return tool["tool"] if one_setup else f"{tool['tool']} / {tool['setup']}"


def _most_active(tools: list[Status], limit: int) -> list[Status]:
    return tools if len(tools) <= limit else sorted(tools, key=lambda t: not t["runs"]["running"])[:limit]


def _tool_table(job: Status, limit: int) -> Table:
    table = Table(box=None, pad_edge=False, header_style="dim", caption_justify="left")
    table.add_column("tool", overflow="fold")
    table.add_column("")
    counted = ("tests", "invalid", "errors", "OBEs") if job.get("track", "driving") == "driving" else ()
    for heading in ("", *counted):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("runs")
    for tool in _most_active(job["tools"], limit):
        tests = tool["tests"]
        bar = ProgressBar(total=1, completed=tool["progress"], width=14)
        figures = (sum(tests.values()), tests["invalid"], tests["error"], tool["obes"])
        cells = (f"{figure:,}" for figure in figures[: len(counted)])
        table.add_row(_text(_tool_name(job, tool)), bar, _percent(tool), *cells, _runs(tool["runs"]))
    if len(job["tools"]) > limit:
        table.caption = f"and {len(job['tools']) - limit} more"
    return table


def _node_table(nodes: list[Status]) -> Table:
    table = Table("node", "simulators", "restarts", box=None, pad_edge=False, header_style="dim")
    for node in nodes:
        table.add_row(_text(node["name"]), _counts(node["simulators"]), f"{node['restarts']:,}")
    return table
