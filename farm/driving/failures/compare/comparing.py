"""Has the same roads driven by each agent, and the disagreements again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from farm.core.errors import InputError
from farm.core.wording import count_of
from farm.driving.campaign.flags import agent_from_flag
from farm.driving.failures.compare.pairs import DrivenRoad, Pair
from farm.driving.failures.compare.search import ROUNDS, next_roads
from farm.driving.failures.workspace import CarryOut, Conditions, Workspace, digest
from farm.driving.formats.road_files.conditions import conditions_in
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.oracle.records import Finding
from farm.driving.results.folder import ResultsFolder
from farm.driving.scenario.packing import Test
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.engine.results.layout import REPORT

FOUND_FILE = "found.jsonl"
OWN_DRIVER = "none"


@dataclass(frozen=True)
class Comparison:
    """Every agent against the baseline. `invalid` has the id and reason of each road that nobody drove."""

    workspace: Workspace
    pairs: list[Pair]
    invalid: dict[str, str]

    @property
    def conditions(self) -> Conditions:
        """The baseline's. The others differ only in their agent."""
        return self.workspace.conditions[self.pairs[0].baseline]

    @property
    def is_of_scenarios(self) -> bool:
        """Whether every test has its own road and speed, in place of the setup's."""
        return all(isinstance(road.test, Scenario) for road in self.pairs[0].roads)

    def warnings(self) -> list[str]:
        """What is missing from the figures."""
        lines = []
        if self.invalid:
            road_id, reason = next(iter(self.invalid.items()))
            lines.append(
                f"Left out as invalid: {count_of(len(self.invalid), 'road')}, such as {road_id}: {reason}"
            )
        for pair in self.pairs:
            if errors := pair.having("error"):
                lines.append(
                    f"{pair.agent} or {pair.baseline} has no verdict on {count_of(len(errors), 'road')}, "
                    f"such as {errors[0].id}: {error_of(errors[0], pair)}"
                )
            if pair.compared and pair.is_blind:
                lines.append(
                    f"{pair.baseline} fails {pair.failures(pair.baseline)} of {len(pair.compared)} roads, so "
                    f"{pair.agent} can hardly regress. Try a lower --speed-limit, or easier roads."
                )
            if flaky := pair.having("flaky"):
                lines.append(
                    f"{pair.agent} and {pair.baseline} disagreed on {count_of(len(flaky), 'more road')}, "
                    "but not on every further drive."
                )
        return lines


def error_of(road: DrivenRoad, pair: Pair) -> str:
    """Why a road has no verdict."""
    drives = [*road.drives[pair.agent], *road.drives[pair.baseline]]
    return next(drive.reason for drive in drives if drive.outcome not in ("pass", "fail"))


def agents_from_flags(flags: Sequence[str]) -> dict[str, Any]:
    """Read each `--agent NAME=AGENT`. None stands for the simulator's own driver."""
    agents: dict[str, Any] = {}
    for flag in flags:
        name, _, agent = (part.strip() for part in flag.partition("="))
        if not name or not agent or name.startswith("{"):
            raise InputError(f"--agent {flag}: write NAME=AGENT, such as old=pure-pursuit.")
        if name in agents:
            raise InputError(f"--agent {flag}: the name '{name}' is given twice.")
        agents[name] = None if agent.lower() == OWN_DRIVER else agent_from_flag(agent)
    if len(agents) < 2:
        raise InputError("--agent: give two or more, the baseline first.")
    return agents


def compare(
    entries: Sequence[RoadEntry],
    agents: dict[str, Conditions],
    out: Path,
    carry_out: CarryOut,
    redrives: int = 2,
    search: int = 0,
) -> Comparison:
    """Set each agent against the first, on the given roads and on up to `search` new ones."""
    baseline, *others = agents
    setup = agents[baseline].setup
    roads, invalid = _sorted_out(entries, setup)
    if search and any(entry.scenario for entry in entries):
        raise InputError(
            "--search breeds bare roads. For scenarios, run the generator boundary with each agent."
        )
    asked = {
        "baseline": baseline,
        "roads": digest(road.tobytes() for road in roads.values()),
        "number of redrives": redrives,
        "search": search,
    }
    workspace = Workspace(out, "compare", agents, asked, carry_out, REPORT)
    given, searched = _drive(workspace, "", roads, redrives), list[DrivenRoad]()
    for number, share in enumerate(np.array_split(range(search), ROUNDS), 1):
        new = next_roads([*given, *searched], baseline, setup, len(share), np.random.default_rng(number))
        if new:
            named = {f"search-{count}": road for count, road in enumerate(new, len(searched) + 1)}
            searched += _drive(workspace, f"search-{number}", named, redrives)
    pairs = [Pair(baseline, agent, given, searched) for agent in others]
    if found := {road.id: road.test for pair in pairs for road in pair.found}:
        workspace.write_roads(FOUND_FILE, found.items(), conditions_in(setup))
    return Comparison(workspace, pairs, invalid)


def _sorted_out(entries: Sequence[RoadEntry], setup: Setup) -> tuple[dict[str, Test], dict[str, str]]:
    """The valid roads and the others' reasons, by id. An id that comes again gets `#2` and so on."""
    roads, invalid, uses = {}, {}, Counter[str]()
    for entry in entries:
        road_id = entry.id
        while road_id in roads or road_id in invalid:
            uses[entry.id] += 1
            road_id = f"{entry.id}#{uses[entry.id] + 1}"
        if (reason := entry.refusal or broken_rule(entry.test, setup)) or entry.test is None:
            invalid[road_id] = reason
        else:
            roads[road_id] = entry.test
    if not roads:
        reasons = "".join(
            f" {road_id}: {reason.rstrip('.')}." for road_id, reason in list(invalid.items())[:1]
        )
        raise InputError(f"None of the roads is valid, so there is nothing to compare.{reasons}")
    return roads, invalid


def _drive(workspace: Workspace, name: str, roads: Mapping[str, Test], redrives: int) -> list[DrivenRoad]:
    agents = list(workspace.conditions)
    driven = [DrivenRoad(*road, {agent: [] for agent in agents}) for road in roads.items()]
    _add_drives(driven, workspace.replay(name, list(roads.values()), agents))
    disputed = [road for road in driven if {"pass", "fail"} <= set(map(road.outcome, agents))]
    if disputed and redrives:
        points = [road.test for road in disputed]
        _add_drives(disputed, workspace.replay(f"{name}-again".lstrip("-"), points, agents, redrives))
    return driven


def _add_drives(roads: list[DrivenRoad], folder: ResultsFolder) -> None:
    for key in folder.runs():
        findings = (record.finding for record in folder.records(key))
        for road in roads:
            road.drives[key.setup].append(next(findings, Finding("error", "The road was not driven")))
