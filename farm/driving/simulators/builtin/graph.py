"""The coarse graph of a road, which is all that BeamNG's driver knows of it.

This reimplements the behaviour of BeamNG's `map.lua` up to release 0.32, and uses none of its code.

Those releases merge nodes that are closer than the road's half-width. Each node swallows its neighbours
and moves half-way to each, so it wanders, and leaves gaps of up to 30 m that the car cuts across. The turn
follows the nodes' names, and the neighbours come in the order of a quadtree over the road's bounding box.
So the gaps stay when a road is moved, and change when it is turned. That is the `merged` graph.

A road that BeamNG subdivides itself, as SDC-Scissor's are, has `even` nodes about a road's width apart.
Release 0.33 dropped the merging, and `even` stands in for its graph too.
"""

import math
from functools import lru_cache

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from farm.driving.oracle.judge import GOAL_RADIUS_M
from farm.driving.oracle.lane import CAR_AHEAD_M
from farm.driving.scenario.roads.points import Points
from farm.driving.simulators.builtin.named import Graph

GRAPHS: tuple[Graph, ...] = ("merged", "even")

Indices = NDArray[np.int64]
Bounds = tuple[float, float, float, float]

_EVEN_GAP_WIDTHS = 2.06
_TREE_DEPTH = 9
_OFF_GRAPH_M = 11.0
_NOSE_SAMPLE = 5
_START_SAMPLES = 60
# The half-width of the competition's road. No recording shows a merged graph at another, so it isn't scaled.
_MERGE_RADIUS_M = 4.0
# Neighbours are sought this far along the road, which is further than any node wanders.
_SEARCH_SAMPLES = 48


def coarsen(spine: Points, lane_width_m: float, graph: Graph = "merged") -> Points:
    """The graph's nodes on the shortest way from start to goal; at least two."""
    if graph == "even":
        return _space_evenly(spine, _EVEN_GAP_WIDTHS * lane_width_m)
    nodes = _coarsen(spine, _name_order(len(spine)))
    if (nodes[0] == nodes[1]).all():
        return spine[[0, -1]]
    # The driver skips the first node, unless it has wandered so far that the car is off the graph.
    if math.dist(nodes[0], spine[0]) > _OFF_GRAPH_M:
        nodes = np.vstack([spine[0], nodes])
    # The car stops at the last node, which must leave it within the goal's radius.
    if math.hypot(math.dist(nodes[-1], spine[-1]) + CAR_AHEAD_M, lane_width_m / 2) > GOAL_RADIUS_M - 1:
        nodes = np.vstack([nodes, spine[-1]])
    return nodes


def _space_evenly(spine: Points, gap_m: float) -> Points:
    along = np.concatenate([[0.0], np.hypot(*np.diff(spine, axis=0).T).cumsum()])
    places = np.append(np.arange(0, max(along[-1] - 1, gap_m / 2), gap_m), along[-1])
    return np.column_stack([np.interp(places, along, spine[:, 0]), np.interp(places, along, spine[:, 1])])


@lru_cache(maxsize=256)
def _name_order(count: int) -> Indices:
    """Samples are named from 1 and sorted as text: 1, 10, 100, 101, and so on. The goal's name comes last."""
    return np.array([*sorted(range(count), key=lambda sample: str(sample + 1)), count], dtype=np.int64)


@njit(cache=True)
def _coarsen(spine: Points, order: Indices) -> Points:
    count = len(order)
    nodes, owners = np.empty((count, 2)), np.empty(count, dtype=np.int64)
    for i in range(count):
        sample = min(i, count - 2)
        nodes[i, 0], nodes[i, 1], owners[i] = spine[sample, 0], spine[sample, 1], i
    for _ in range(2):
        _merge(nodes, owners, order)
    for i in range(count):
        while owners[owners[i]] != owners[i]:
            owners[i] = owners[owners[i]]
    return _route(nodes, owners, *_first_link(spine, nodes, owners))


@register_jitable
def _merge(nodes: Points, owners: Indices, order: Indices) -> None:
    """One pass. A node lives while it owns itself; the goal survives any merger."""
    count, bounds = len(nodes), _bounds(nodes, owners)
    # Within a cell, nodes keep the order in which they entered it.
    ranks, entries = np.empty(count, dtype=np.int64), 0
    for i in order:
        if owners[i] == i:
            ranks[i] = _cell(nodes[i, 0], nodes[i, 1], bounds) * 2 * count + entries
            entries += 1
    near = np.empty(count, dtype=np.int64)
    for i in order:
        if owners[i] != i:
            continue
        for k in range(_neighbours(nodes, owners, ranks, i, near)):
            j = near[k]
            dx, dy = nodes[j, 0] - nodes[i, 0], nodes[j, 1] - nodes[i, 1]
            if dx * dx + dy * dy >= _MERGE_RADIUS_M**2:
                continue
            kept, lost = (j, i) if j == count - 1 else (i, j)
            x, y = nodes[i, 0] + dx / 2, nodes[i, 1] + dy / 2
            nodes[kept, 0], nodes[kept, 1], owners[lost] = x, y, kept
            ranks[kept] = _cell(x, y, bounds) * 2 * count + entries
            entries += 1
            if lost == i:
                break


@register_jitable
def _bounds(nodes: Points, owners: Indices) -> Bounds:
    west, east, south, north = np.inf, -np.inf, np.inf, -np.inf
    for i in range(len(nodes)):
        if owners[i] == i:
            west, east = min(west, nodes[i, 0]), max(east, nodes[i, 0])
            south, north = min(south, nodes[i, 1]), max(north, nodes[i, 1])
    return west - _MERGE_RADIUS_M, east + _MERGE_RADIUS_M, south - _MERGE_RADIUS_M, north + _MERGE_RADIUS_M


@register_jitable
def _cell(x: float, y: float, bounds: Bounds) -> int:
    """Ranks the smallest cell around a node. A cell precedes its quarters, clockwise from north-west."""
    west, east, south, north = bounds
    rank = 0
    for depth in range(_TREE_DEPTH):
        middle_x, middle_y = (west + east) / 2, (south + north) / 2
        if abs(x - middle_x) <= _MERGE_RADIUS_M or abs(y - middle_y) <= _MERGE_RADIUS_M:
            break
        west, east = (west, middle_x) if x < middle_x else (middle_x, east)
        south, north = (south, middle_y) if y < middle_y else (middle_y, north)
        quadrant = (1 if x < middle_x else 2) if y > middle_y else (4 if x < middle_x else 3)
        rank += quadrant << 3 * (_TREE_DEPTH - 1 - depth)
    return rank


@register_jitable
def _neighbours(nodes: Points, owners: Indices, ranks: Indices, i: int, near: Indices) -> int:
    """Fill `near`, by rank, with the living nodes whose squares meet node i's, and count them."""
    found = 0
    for j in range(max(i - _SEARCH_SAMPLES, 0), min(i + _SEARCH_SAMPLES, len(nodes))):
        if owners[j] != j or j == i:
            continue
        if max(abs(nodes[j, 0] - nodes[i, 0]), abs(nodes[j, 1] - nodes[i, 1])) <= 2 * _MERGE_RADIUS_M:
            place = found
            while place and ranks[near[place - 1]] > ranks[j]:
                near[place] = near[place - 1]
                place -= 1
            near[place] = j
            found += 1
    return found


@register_jitable
def _route(nodes: Points, owners: Indices, behind: int, ahead: int) -> Points:
    """The shortest way to the goal, over links between the nodes of adjoining samples."""
    distances, onward = np.full(len(owners), np.inf), np.full(len(owners), -1)
    distances[owners[-2]], changed = 0.0, True
    while changed:
        changed = False
        for i in range(len(owners) - 3, -1, -1):
            if owners[i] == owners[i + 1]:
                continue
            for a, b in ((owners[i], owners[i + 1]), (owners[i + 1], owners[i])):
                distance = distances[b] + math.hypot(nodes[a, 0] - nodes[b, 0], nodes[a, 1] - nodes[b, 1])
                if distance < distances[a]:
                    distances[a], onward[a], changed = distance, b, True
    route, count = np.empty((len(owners) + 1, 2)), 1
    route[0, 0], route[0, 1] = nodes[behind, 0], nodes[behind, 1]
    while ahead >= 0:
        route[count, 0], route[count, 1] = nodes[ahead, 0], nodes[ahead, 1]
        count, ahead = count + 1, onward[ahead]
    return route[:count].copy()


@register_jitable(error_model="numpy")
def _first_link(spine: Points, nodes: Points, owners: Indices) -> tuple[int, int]:
    """The link nearest to the car's nose at the start, in the direction of travel."""
    x, y = spine[_NOSE_SAMPLE, 0], spine[_NOSE_SAMPLE, 1]
    nearest, link = np.inf, (owners[0], owners[0])
    for i in range(min(len(spine) - 1, _START_SAMPLES)):
        a, b = owners[i], owners[i + 1]
        if a == b:
            continue
        dx, dy = nodes[b, 0] - nodes[a, 0], nodes[b, 1] - nodes[a, 1]
        along = min(max(((x - nodes[a, 0]) * dx + (y - nodes[a, 1]) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        distance = math.hypot(nodes[a, 0] + along * dx - x, nodes[a, 1] + along * dy - y)
        if distance < nearest - 1e-9:
            forward = dx * (spine[1, 0] - spine[0, 0]) + dy * (spine[1, 1] - spine[0, 1]) > 0
            nearest, link = distance, (a, b) if forward else (b, a)
    return link
