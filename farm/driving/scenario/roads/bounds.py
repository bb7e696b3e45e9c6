"""A tree of bounding boxes over consecutive pieces of a road, to find what lies near without a scan.

The tree is an array of rows (x0, y0, x1, y1). Row 1 is the root, row k has the children 2k and 2k + 1,
and piece i is row `len(tree) // 2 + i`. Rows without a piece overlap nothing.
"""

import math

import numpy as np

from farm.core.compiled import njit
from farm.driving.scenario.roads.points import Points, Values


@njit(cache=True)
def strip_tree(one: Points, other: Points) -> Values:
    """The tree whose piece i spans points i and i + 1 of both lines."""
    pieces, leaves = len(one) - 1, 1
    while leaves < pieces:
        leaves *= 2
    tree = np.empty((2 * leaves, 4))
    for axis in range(2):
        for i in range(pieces):
            a, b, c, d = one[i, axis], one[i + 1, axis], other[i, axis], other[i + 1, axis]
            tree[leaves + i, axis] = min(min(a, b), min(c, d))
            tree[leaves + i, axis + 2] = max(max(a, b), max(c, d))
        for i in range(pieces, leaves):
            tree[leaves + i, axis], tree[leaves + i, axis + 2] = math.inf, -math.inf
        for row in range(leaves - 1, 0, -1):
            tree[row, axis] = min(tree[2 * row, axis], tree[2 * row + 1, axis])
            tree[row, axis + 2] = max(tree[2 * row, axis + 2], tree[2 * row + 1, axis + 2])
    return tree


@njit(cache=True)
def next_row(row: int) -> int:
    """The row that follows this one's subtree, depth first; 0 after the last."""
    while row & 1:
        row >>= 1
    return row + 1 if row else 0
