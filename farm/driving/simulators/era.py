"""Which releases of BeamNG.tech a simulator or its results stand for.

Release 0.33 dropped the node merging behind nearly all failures at the competition's settings. So what is
found on one side of it says little of the other, and a setup can be known to find nothing.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from farm.core.errors import InputError
from farm.driving.scenario.setup import Setup
from farm.driving.simulators.beamng.releases import RELEASES
from farm.driving.simulators.beamng.spec import BeamngSpec
from farm.driving.simulators.builtin.named import DEFAULT_NAME, Graph, described, profile_name, profile_with
from farm.driving.simulators.builtin.spec import BuiltinSpec
from farm.driving.simulators.spec import SimulatorSpec

_RELEASES_WITH = {"merged": "up to 0.32", "even": "from 0.33 on"}
# Up to each aggression, the tolerance from which beamng-0.39 fails no random road (benchmarks/profiles.py).
_BARREN_FROM = {0.7: 0.5, 1.0: 0.85}


class Era(NamedTuple):
    """A release or a profile, in words, and the kind of road graph that it drives on."""

    name: str
    graph: Graph


def era_of_profile(profile: object, graph: Graph) -> Era:
    """The era of a profile that was given by name, as a file or not at all."""
    name = profile_name(profile or DEFAULT_NAME)
    return Era(f"the profile {described(name) if name else profile}", graph)


def era_of(spec: SimulatorSpec, versions: Iterable[str | None] = ()) -> Era | None:
    """A simulator's era, if it has one that is known. `versions` are those that its tests recorded."""
    if isinstance(spec, BuiltinSpec):
        try:
            return era_of_profile(spec.profile, spec.load_profile().graph)
        except InputError:  # Results outlive their profile's file.
            return None
    if not isinstance(spec, BeamngSpec):
        return None
    named = {found[1] for text in set(versions) if (found := re.match(r"BeamNG\.tech (0\.\d+)", text or ""))}
    release = RELEASES.get(max(named)) if named else spec.expected_release
    return Era(f"BeamNG.tech {release.name}", release.graph) if release else None


def mismatch(one: Era | None, other: Era | None) -> str | None:
    """A warning if the two lie on different sides of 0.33."""
    if not one or not other or one.graph == other.graph:
        return None
    releases = [era for era in (one, other) if era.name.startswith("BeamNG.tech")]
    advice = ""
    if len(releases) == 1:
        advice = f" The profile for {releases[0].name} is {described(profile_with(releases[0].graph))}."
    return (
        f"Warning: {one.name} and {other.name} don't belong together. The first has the road graph of "
        f"releases {_RELEASES_WITH[one.graph]}, the second that of releases {_RELEASES_WITH[other.graph]}, "
        f"and few roads fail on both.{advice}"
    )


def is_barren(era: Era | None, setup: Setup) -> bool:
    """Whether the driver is known to stay within this setup's tolerance on ordinary roads."""
    is_usual = not setup.agent and setup.lane_width_m >= 4 and setup.friction >= 1
    is_lenient = any(
        setup.aggression <= aggression and setup.oob_tolerance >= tolerance
        for aggression, tolerance in _BARREN_FROM.items()
    )
    return bool(era and era.graph == "even" and is_usual and is_lenient)
