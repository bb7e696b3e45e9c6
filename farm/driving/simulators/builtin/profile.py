"""A profile: the simulator's parameters, as the file that `farm calibrate` writes."""

import hashlib
import json
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from farm.core.errors import InputError, suggest
from farm.core.text import read_text
from farm.driving.simulators.builtin.named import GRAPH_OF, INFERRED_NAME, Graph, described, profile_name
from farm.driving.simulators.builtin.parameters import LIMITS, Parameters

# Raise this whenever the same parameters would drive differently.
MODEL = 1
DEFAULT_PROFILE = Path(__file__).with_name("default_profile.json")

_FORMAT = "sdc-farm-profile"
_MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Profile:
    """One fitted car and driver. `notes` say where the parameters came from, and don't affect a drive."""

    parameters: Parameters
    notes: dict[str, Any] = field(default_factory=dict)
    graph: Graph = "merged"
    # The named profile that it is, or that it was changed from.
    name: str | None = field(default=None, compare=False)

    @cached_property
    def version(self) -> str:
        """Names the model and the parameters' values."""
        digest = hashlib.sha256(json.dumps([self.graph, *self.parameters]).encode()).hexdigest()
        caveat = f" on {described(self.name)}" if self.name == INFERRED_NAME else ""
        return f"builtin-{MODEL}-{digest[:8]}{caveat}"

    def overridden(self, values: dict[str, Any]) -> "Profile":
        """A copy with some parameters, or the `graph`, replaced. Raises `InputError`."""
        values = dict(values)
        graph = _graph("overrides", values.pop("graph", self.graph))
        parameters = _parameters("overrides", self.parameters._asdict() | values)
        return replace(self, parameters=parameters, graph=graph)

    def perturbed(self, spread: float, seed: int) -> "Profile":
        """Another car and driver: each parameter is changed at random by up to `spread` of itself."""
        factors = 1 + np.random.default_rng(seed).uniform(-spread, spread, len(self.parameters))
        low, high = np.array([LIMITS[name] for name in Parameters._fields]).T
        parameters = Parameters(*np.clip(factors * self.parameters, low, high).tolist())
        notes = {"perturbed": {"from": self.version, "spread": spread, "seed": seed}}
        return Profile(parameters, notes, self.graph, self.name)

    def write(self, path: str | Path) -> None:
        """Save as JSON, replacing the file if there is one."""
        content = {
            "format": _FORMAT,
            "model": MODEL,
            "graph": self.graph,
            "parameters": self.parameters._asdict(),
        }
        Path(path).write_text(json.dumps(content | {"notes": self.notes}, indent=1) + "\n", encoding="utf-8")


def load_profile(path: str | Path | None = None) -> Profile:
    """The profile of this name or in this file, or else the default one. Raises `InputError`."""
    if path is None:
        return _default()
    if name := profile_name(path):
        notes = {"inferred": described(name)} if name == INFERRED_NAME else _default().notes
        return Profile(_default().parameters, notes, GRAPH_OF[name], name)
    if Path(path).suffix.lower() != ".json" and not Path(path).exists():
        raise InputError(
            f"{path}: no such file. The named profiles are {' and '.join(map(described, GRAPH_OF))}."
        )
    return _parse(read_text(path, _MAX_BYTES), Path(path))


@cache
def _default() -> Profile:
    return _parse(DEFAULT_PROFILE.read_text(encoding="utf-8"), DEFAULT_PROFILE)


def _parse(text: str, path: Path) -> Profile:
    advice = "A profile is a JSON file written by `farm calibrate`."
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: {error.msg}. {advice}") from None
    except (RecursionError, ValueError):
        content = None
    if not isinstance(content, dict) or content.get("format") != _FORMAT:
        raise InputError(f"{path}: this is not a simulator profile. {advice}")
    if content.get("model") != MODEL:
        raise InputError(
            f"{path}: the profile is for model {content.get('model')!r:.20} of the built-in simulator, and "
            f"this release has model {MODEL}. Run `farm calibrate` again."
        )
    notes, graph = content.get("notes"), _graph(path, content.get("graph", "merged"))
    parameters = _parameters(path, content.get("parameters"))
    return Profile(parameters, notes if isinstance(notes, dict) else {}, graph)


def _graph(path: Path | str, given: Any) -> Graph:
    for graph in GRAPH_OF.values():
        if graph == given:
            return graph
    raise InputError(f"{path}: graph is {given!r:.40}; use {' or '.join(GRAPH_OF.values())}.")


def _parameters(path: Path | str, given: Any) -> Parameters:
    if not isinstance(given, dict):
        raise InputError(f"{path}: 'parameters' must map names to numbers.")
    for name, value in given.items():
        if name not in LIMITS:
            raise InputError(f"{path}: unknown parameter '{name:.60}'. {suggest(name, LIMITS)}")
        low, high = LIMITS[name]
        if type(value) not in (int, float) or not low <= value <= high:
            raise InputError(f"{path}: {name} is {value!r:.40}; use a number from {low:g} to {high:g}.")
    if missing := [name for name in LIMITS if name not in given]:
        raise InputError(f"{path}: these parameters are missing: {', '.join(missing)}.")
    return Parameters(**{name: float(value) for name, value in given.items()})
