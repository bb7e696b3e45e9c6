"""Tests, however they are given, with their setup and a simulator of this process."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np

from farm.core.errors import InputError
from farm.driving.agents.naming import LENT
from farm.driving.campaign.paths import convert_setup
from farm.driving.formats.experiments.simulated import simulator_to_drive
from farm.driving.formats.road_files.conditions import setups_of, under_flags
from farm.driving.formats.road_files.entry import RoadEntry
from farm.driving.formats.road_files.roads import read_roads
from farm.driving.formats.spaces import space_of, tests_in_tables
from farm.driving.generators.run import Result
from farm.driving.generators.submitting import pack_test
from farm.driving.oracle.records import Finding
from farm.driving.scenario.packing import pack_refusal
from farm.driving.scenario.roads.road import Road
from farm.driving.scenario.rules import broken_rule
from farm.driving.scenario.script import Scenario
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.runner import SimulatorRunner
from farm.engine.campaign.checking import checked
from farm.engine.campaign.paths import relative_to


@contextmanager
def lent(agent: Any) -> Iterator[Any]:
    """A setup's `agent` for this one: a name as it is, and for an object a name that lasts this long."""
    if isinstance(agent, Mapping):
        with lent(agent.get("kind")) as name:
            yield {**agent, "kind": name} if name else dict(agent)
    elif agent is None or isinstance(agent, str | os.PathLike):
        yield agent and os.fspath(agent)
    else:
        name = f"{getattr(agent, '__name__', type(agent).__name__)}.{uuid4().hex[:6]}"
        LENT[name] = agent
        try:
            yield name
        finally:
            del LENT[name]


class Bench:
    """`tests` has each test with its setup: the given `keys`, and for the rest what its file records."""

    def __init__(self, tests: Any, simulator: Any, keys: dict[str, Any]) -> None:
        self.setup = convert_setup(checked(Setup, keys, "The setup"), relative_to(Path.cwd()))
        self.space = space_of(self.setup)
        entries = [under_flags(entry, self.setup) for entry in self._entries(tests)]
        self.tests = list(zip(entries, setups_of(entries, self.setup), strict=True))
        self.spec = simulator_to_drive(simulator, None, {self.setup, *(setup for _, setup in self.tests)})

    def entry(self, test: Any) -> RoadEntry:
        """Of a road, a scenario, or a family's parameters."""
        packed = pack_test(test, self.setup, self.space)
        return RoadEntry("", None) if packed is None else RoadEntry.of_packed("", packed)

    def _entries(self, tests: Any) -> list[RoadEntry]:
        if isinstance(tests := getattr(tests, "location", tests), str | os.PathLike):
            is_table = self.space is not None and Path(tests).is_file()
            return (
                tests_in_tables([os.fspath(tests)], self.setup) if is_table else read_roads(os.fspath(tests))
            )
        if isinstance(tests, RoadEntry):
            return [tests]
        if hasattr(tests, "road_points") and not hasattr(tests, "itertuples"):  # a stored test
            scenario = getattr(tests, "scenario", None)
            return [self.entry(scenario or tests.road_points)]
        if isinstance(tests, Scenario | Mapping | Road):
            return [self.entry(getattr(tests, "points", tests))]
        if hasattr(tests, "itertuples"):
            raise InputError("Give the results folder, or for a table its rows' road_points or parameters.")
        tests = list(tests) if np.iterable(tests) else []
        if (
            tests
            and isinstance(tests[0], list | tuple | np.ndarray)
            and all(map(np.isscalar, tests[0]))
            and len(tests[0])
            and not isinstance(tests[0][0], str)
        ):  # one road
            return [self.entry(tests)]
        return [entry for test in tests for entry in self._entries(test) or [self.entry(test)]]


def drive(runner: SimulatorRunner, entry: RoadEntry, setup: Setup, index: int) -> Result:
    """One test's result. An agent's own exception comes out as it was raised, for a debugger."""
    if (reason := entry.refusal or broken_rule(entry.test, setup)) or entry.test is None:
        packed = (
            entry.scenario.tobytes()
            if entry.scenario
            else pack_refusal(reason, entry.extra.get("parameters"))
        )
        return Result(Finding("invalid", reason), packed, index)
    try:
        return Result(runner.test(*runner.prepare(entry.test, setup)), entry.test.tobytes(), index)
    except InputError as error:
        if setup.agent in LENT and error.__cause__:
            raise error.__cause__ from None
        raise
