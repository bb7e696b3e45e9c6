"""Whether a road overlaps itself.

The rule compares every pair of quads. It holds exactly when each quad is a simple polygon that winds
anticlockwise and the road's outline is simple: the quads' windings add up to the outline's, which is then
nowhere above one. That needs only segment tests, and a tree of boxes keeps their number linear.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from farm.driving.scenario.roads.bounds import strip_tree
from farm.driving.scenario.roads.points import Points

Point = tuple[float, float]


@njit(cache=True)
def _turn(a: Point, b: Point, c: Point) -> float:
    """Positive where a, b, c turns left."""
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@njit(cache=True)
def _quads_are_sound(left: Points, right: Points) -> bool:
    for i in range(len(left) - 1):
        a, b = (right[i, 0], right[i, 1]), (right[i + 1, 0], right[i + 1, 1])
        c, d = (left[i + 1, 0], left[i + 1, 1]), (left[i, 0], left[i, 1])
        # One of a simple quad's diagonals splits it into two triangles that wind as it does.
        if not ((_turn(a, b, c) > 0 and _turn(a, c, d) > 0) or (_turn(a, b, d) > 0 and _turn(b, c, d) > 0)):
            return False
    return True


@njit(cache=True)
def _outline(left: Points, right: Points) -> Points:
    """A closed ring: out along the right edge, back along the left."""
    count = len(left)
    ring = np.empty((2 * count + 1, 2))
    for axis in range(2):
        for i in range(count):
            ring[i, axis], ring[2 * count - 1 - i, axis] = right[i, axis], left[i, axis]
        ring[2 * count, axis] = right[0, axis]
    return ring


@njit(cache=True)
def _may_turn_back(ring: Points, leaves: int) -> NDArray[np.bool_]:
    """For each inner node, False if all its segments head one way along an axis: those can't meet."""
    ways = np.full(2 * leaves, 15, dtype=np.uint8)
    for i in range(len(ring) - 1):
        dx, dy = ring[i + 1, 0] - ring[i, 0], ring[i + 1, 1] - ring[i, 1]
        ways[leaves + i] = (dx > 0) + 2 * (dx < 0) + 4 * (dy > 0) + 8 * (dy < 0)
    turns = np.zeros(leaves, dtype=np.bool_)
    for node in range(leaves - 1, 0, -1):
        ways[node] = ways[2 * node] & ways[2 * node + 1]
        turns[node] = ways[node] == 0
    return turns


@njit(cache=True)
def _touches_itself(ring: Points) -> bool:
    tree = strip_tree(ring, ring)
    leaves, last = len(tree) // 2, len(ring) - 2
    turns = _may_turn_back(ring, leaves)
    pending = np.empty((256, 2), dtype=np.int64)  # At most three pairs wait on each level.
    # Any two segments part at one node, so it is enough to test each node's children against each other.
    for node in range(1, leaves):
        pending[0, 0], pending[0, 1], count = 2 * node, 2 * node + 1, int(turns[node])
        while count:
            count -= 1
            p, q = pending[count, 0], pending[count, 1]
            if (
                (tree[p, 0] > tree[q, 2])
                | (tree[q, 0] > tree[p, 2])
                | (tree[p, 1] > tree[q, 3])
                | (tree[q, 1] > tree[p, 3])
            ):
                continue
            if p < leaves:
                for child in range(4):
                    pending[count, 0], pending[count, 1] = 2 * p + (child >> 1), 2 * q + (child & 1)
                    count += 1
            elif 1 < q - p < last:
                i, j = p - leaves, q - leaves
                a, b = (ring[i, 0], ring[i, 1]), (ring[i + 1, 0], ring[i + 1, 1])
                c, d = (ring[j, 0], ring[j, 1]), (ring[j + 1, 0], ring[j + 1, 1])
                if _turn(a, b, c) * _turn(a, b, d) <= 0 and _turn(c, d, a) * _turn(c, d, b) <= 0:
                    return True
    return False


@njit(cache=True)
def overlaps_itself(left: Points, right: Points) -> bool:
    """True if a quad between the edges crosses itself or meets another anywhere but on a shared side."""
    return not _quads_are_sound(left, right) or _touches_itself(_outline(left, right))
