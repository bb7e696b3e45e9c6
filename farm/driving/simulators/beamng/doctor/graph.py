"""Reads the road graph that an instance really builds, and says which built-in profile has one like it."""

import math

import numpy as np
import shapely

from farm.core.errors import FarmError
from farm.driving.scenario.roads.points import Points
from farm.driving.scenario.roads.road import Road
from farm.driving.simulators.beamng.doctor.diagnosis import Diagnosis
from farm.driving.simulators.beamng.simulator import BeamngSimulator
from farm.driving.simulators.builtin.graph import GRAPHS, Graph, coarsen
from farm.driving.simulators.builtin.named import described, profile_with

# A straight and a half turn, whose length lays one of the merged graph's long gaps across the bend.
PROBE_POINTS = [
    *((30.0, 20.0 + 10 * i) for i in range(8)),
    *((52 - 22 * math.cos(i * math.pi / 8), 100 + 22 * math.sin(i * math.pi / 8)) for i in range(9)),
    *((74.0, 100.0 - 10 * i) for i in (1, 2, 3)),
]

# Nodes wander from the road's ends, where no car cuts.
_END_SAMPLES = 15
_FITS_WITHIN_M = 0.7


def fitting_graph(simulator: BeamngSimulator) -> tuple[Graph, Diagnosis]:
    """The kind of graph that the instance builds; if it can't be read, the kind that its release should."""
    instance, road = simulator.start(), Road.from_points(PROBE_POINTS)
    release = instance.pair.release
    advice = "Run `farm calibrate` on results from this node before you rely on a profile."
    try:
        with instance.phase("load", "load_timeout"):
            instance.load(road)
            instance.client.start_scenario()
            with instance.deadline("reply_timeout"):
                nodes = instance.graph_as_built()
            instance.client.unload()
        cut_m = None if nodes is None else deepest_cut_m(nodes, road)
        why = "It gave no nodes on the road, as an attached instance before 0.34 can't."
    except FarmError as error:
        cut_m, why = None, f"It could not be read: {str(error).splitlines()[0]}"
    if cut_m is None:
        detail = f"{why} By its release, the profile is {described(profile_with(release.graph))}."
        return release.graph, Diagnosis("road graph", "warn", detail, advice)
    cuts = {one: deepest_cut_m(coarsen(road.spine, road.lane_width_m, one), road) or 0.0 for one in GRAPHS}
    graph = min(cuts, key=lambda one: abs(cuts[one] - cut_m))
    detail = f"It cuts a bend by {cut_m:.1f} m. "
    profile = f"{described(profile_with(graph))}, whose graph cuts it by {cuts[graph]:.1f} m"
    if abs(cuts[graph] - cut_m) > _FITS_WITHIN_M:
        detail += f"No profile fits; the nearest is {profile}."
        return graph, Diagnosis("road graph", "warn", detail, advice)
    detail += f"The profile that fits is {profile}."
    if graph != release.graph:
        detail += f" That is not what BeamNG.tech {release.name} should build."
        return graph, Diagnosis("road graph", "warn", detail, "Check release, and the instance's mods.")
    return graph, Diagnosis("road graph", "ok", detail)


def deepest_cut_m(nodes: Points, road: Road) -> float | None:
    """How far the line through a graph's nodes strays from the road. None if too few are on the road."""
    spine, places = shapely.LineString(road.spine), shapely.points(nodes)
    on_road = shapely.distance(places, spine) <= road.lane_width_m
    if on_road.sum() < 2:
        return None
    line = shapely.LineString(nodes[on_road][np.argsort(shapely.line_locate_point(spine, places[on_road]))])
    return float(shapely.distance(shapely.points(road.spine[_END_SAMPLES:-_END_SAMPLES]), line).max())
