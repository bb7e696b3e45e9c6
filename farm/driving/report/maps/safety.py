"""What some runs' tests say of where an agent is safe, for a report and for a notebook."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from typing import Any

from matplotlib.figure import Figure as Sheet

from farm.core.errors import InputError
from farm.driving.analysis.measures.runs import StoredRun
from farm.driving.analysis.regions.coordinates import axes_of, sample_of
from farm.driving.analysis.regions.safety_map import SafetyMap
from farm.driving.analysis.regions.statements import about_one, about_two
from farm.driving.report.maps.explorer import explorer
from farm.driving.report.maps.figure import map_figure
from farm.engine.report.figure import Figure, figure_file, sheet_of
from farm.engine.report.page import Item

_LEAST_TESTS = 10


class Safety:
    """Where one agent is safe, or one of two is worse. `runs` has each one's name and runs.

    Raises `InputError` if their tests make no map.
    """

    def __init__(self, runs: Mapping[str, Sequence[StoredRun]]) -> None:
        everyone = [run for own in runs.values() for run in own]
        self._axes, self._names = axes_of(everyone), list(runs)
        self._samples = {name: sample_of(own, self._axes) for name, own in runs.items()}
        if not self._axes or min(len(sample.points) for sample in self._samples.values()) < _LEAST_TESTS:
            raise InputError(
                f"A map of {' and '.join(runs)} needs {_LEAST_TESTS} driven tests that differ in a parameter."
            )
        self.simulator = everyone[0].simulator
        self._map = (
            SafetyMap.between(self._axes, self._samples)
            if len(runs) > 1
            else SafetyMap.of(self._axes, *self._samples.values())
        )

    @property
    def parameters(self) -> list[str]:
        """Those that vary, from the one that matters most."""
        return [self._axes[number].name for number in self._map.ranked]

    @cached_property
    def sentences(self) -> list[str]:
        """The clearest regions, in words."""
        if len(self._samples) > 1:
            return about_two(self._axes, self._samples)
        return about_one(self._axes, *self._samples.values())

    def verdict(self, **values: Any) -> str:
        """That of one place, such as `passed` or `not explored`. Every parameter needs a value."""
        if missing := [name for name in self.parameters if name not in values]:
            raise InputError(f"A verdict needs a value for {', '.join(missing)} too.")
        return self._map.verdicts[self._map.judge(self._map.place_of(values)[None])[0]]

    def figure(self, *shown: str, **values: Any) -> Sheet:
        """The map over two parameters, by default those that matter most, at some values of the others."""
        return sheet_of(self._figure("map", "Map", shown, values))

    def items(self, name: str, title: str) -> list[Item]:
        """The sentences and the map, for a page."""
        more = [explorer("Choose the other parameters", self._map)] if len(self._axes) > 2 else []
        return [*self.sentences, self._figure(name, title, (), {}), *more]

    def _figure(self, name: str, title: str, shown: Sequence[str], values: Mapping[str, Any]) -> Figure:
        names = (
            dict.fromkeys([*shown, *(one for one in self.parameters if one not in values)]) or self.parameters
        )
        numbers = list(map(self._map.number_of, names))[:2]
        return map_figure(name, title, self._map, numbers, self._map.place_of(values))

    def __repr__(self) -> str:
        return "\n".join([f"Map of {' against '.join(self._names)} on {self.simulator}.", *self.sentences])

    def _repr_html_(self) -> str:
        svg = figure_file(self._figure("map", "Map", (), {}), self.simulator, "svg").decode()
        return "".join(f"<p>{escape(sentence)}</p>" for sentence in self.sentences) + svg[svg.index("<svg") :]
