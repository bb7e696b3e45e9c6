"""The profiles that come with the farm, each named after the release of BeamNG.tech that it predicts."""

from typing import Literal

Graph = Literal["merged", "even"]

DEFAULT_NAME = "beamng-0.26"
INFERRED_NAME = "beamng-0.39"
# They share the fitted car and driver, and differ in the road graph.
GRAPH_OF: dict[str, Graph] = {DEFAULT_NAME: "merged", INFERRED_NAME: "even"}
INFERRED = "inferred from BeamNG's Lua, checked against no recording"


def profile_name(given: object) -> str | None:
    """The name of one of these profiles, or None for anything else, such as a file."""
    name = str(given).strip().lower()
    return name if name in GRAPH_OF else None


def profile_with(graph: Graph) -> str:
    """The name of the profile that drives on this kind of graph."""
    return next(name for name, own in GRAPH_OF.items() if own == graph)


def described(name: str) -> str:
    """A profile's name as users should meet it: the inferred one never goes without its caveat."""
    return f"{name} ({INFERRED})" if name == INFERRED_NAME else name
