"""Driving jobs on a standing farm: whose simulators they use, their sandbox, and an entry's scores."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from farm.core.errors import InputError
from farm.core.sandbox.limits import Limits
from farm.core.user_code.reference import split_reference
from farm.core.user_code.sources import Sources
from farm.core.wording import count_of
from farm.driving.agents.files import agent_files
from farm.driving.campaign.campaign import Campaign
from farm.driving.campaign.pools import pools_of
from farm.driving.campaign.sandboxing import require_sandboxable, with_sandboxed_agents
from farm.driving.campaign.setup_entry import SetupEntry
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.spec import SimulatorSpec
from farm.engine.campaign.paths import file_name
from farm.engine.hosting import Board, Hosting, UploadForm
from farm.engine.uploaded import find_file, python_project

_SHOWN = {"budget", "repetitions", "speed_limit_kmh", "oob_tolerance"}


class DrivingHosting(Hosting[Campaign]):
    """Whatever a request holds, only the operator's own simulators are ever run."""

    has_sandbox = True
    form = UploadForm("A Python file, or a zipped folder", "Function or class", "search")

    def simulators_named(self, campaign: Campaign) -> dict[str, Any]:
        is_given = "simulator" in campaign.model_fields_set
        own = {name: setup.simulator for name, setup in campaign.setups.items() if setup.simulator}
        return {
            "simulator": campaign.simulator.portable_options(only_given=True) if is_given else {},
            "setup_simulators": {name: spec.portable_options(only_given=True) for name, spec in own.items()},
        }

    def on_simulators(self, campaign: Campaign, named: dict[str, Any], offered: Sequence[Any]) -> Campaign:
        own = {name: _offered({**one}, offered) for name, one in named["setup_simulators"].items()}
        setups = {name: setup.replacing(simulator=own.get(name)) for name, setup in campaign.setups.items()}
        simulator = _offered({**named["simulator"]}, offered)
        return campaign.model_copy(update={"simulator": simulator, "setups": setups})

    def authors_part(self, campaign: Campaign) -> Campaign:
        return campaign.with_simulators(lambda _: BuiltinSpec())

    def pools_of(self, campaign: Campaign, offered: Sequence[Any]) -> dict[str, int]:
        return pools_of(campaign, offered)

    def check_for_sandbox(self, campaign: Campaign, files: Path, setups_too: bool) -> list[Path]:
        require_sandboxable(campaign, files, setups_too)
        driven = [setup for setup in campaign.setups.values() if setups_too and setup.agent]
        read = [file for setup in driven for file in agent_files(setup)]
        for tool in campaign.tools.values():
            if split_reference(tool.generator) and (sources := Sources.of(tool.generator, tool.root)):
                read += sources.files()
        return read

    def limits_asked(self, campaign: Campaign, setups_too: bool) -> dict[str, Limits]:
        return {f"tools.{name}": Limits(t.memory or 0, cores=t.cpus) for name, t in campaign.tools.items()}

    def for_checks(self, campaign: Campaign) -> Campaign:
        return with_sandboxed_agents(campaign)

    def uploaded_tool(self, folder: Path, entry: str) -> dict[str, str]:
        file, _, name = entry.rpartition(":")
        advice = "Name the generator as FILE.py:OBJECT, with one of its Python files."
        script = find_file(folder, file, lambda path: path.suffix.lower() == ".py", advice)
        return {"generator": f"{script}:{name}"} | python_project(folder, script)

    def describe_setups(self, campaign: Campaign) -> list[dict[str, Any]]:
        return [
            {"name": name, "simulator": (label := campaign.simulator_of(name).label)}
            | setup.model_dump(mode="json", include=_SHOWN)
            | {"about": _about(setup, label)}
            for name, setup in campaign.setups.items()
        ]

    def boards(self, location: str) -> dict[str, Board]:
        from farm.driving.analysis.measures.summary import Summary

        boards = {}
        for standings in Summary.of([location], has_rivals=True).standings:
            keys, measures = standings.main_keys, standings.scoring.measures
            tools = {
                tool: {"rank": rank, "scored_runs": len(standings.scored[tool])}
                | {key: None if math.isnan(mean := standings.mean(tool, key)) else mean for key in keys}
                for tool, rank in standings.ranks.items()
            }
            titles = {key: measures[key].title for key in keys}
            boards[standings.contest.setup_name] = Board(
                titles, tools, standings.verdict.sentence, measures[keys[0]].higher_is_better
            )
        return boards


def _about(setup: SetupEntry, simulator: str) -> str:
    runs = f"{count_of(setup.repetitions, 'run')} of {setup.budget} on {simulator}"
    if setup.scenario:
        return ", ".join([runs, f"scenario {file_name(setup.scenario)}", *setup.parameters])
    limit = f"{setup.speed_limit_kmh:g} km/h" if setup.speed_limit_kmh else "no speed limit"
    return f"{runs}, {limit}, tolerance {setup.oob_tolerance:g}"


def _offered(named: dict[str, Any], simulators: Sequence[SimulatorSpec]) -> SimulatorSpec:
    """The first of the farm's simulators that has every option which a campaign names."""
    differences = []
    for spec in simulators:
        ours = spec.portable_options()
        differences.append(
            [key for key in named if ours.get(key) != named[key] and key not in spec.installed_paths]
        )
        if not differences[-1]:
            return spec
    key = min(differences, key=lambda keys: ("kind" in keys, len(keys)))[0]
    theirs = f"the simulator {named[key]}" if key == "kind" else f"another {key} for the simulator"
    labels = " and ".join(spec.label for spec in simulators)
    raise InputError(
        f"The campaign names {theirs}, but this farm runs {labels} and has "
        "one configuration for everyone. Remove `simulator:` from the campaign to use the farm's."
    )
