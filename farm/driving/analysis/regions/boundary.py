"""Learns the surface that parts two kinds of tests."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import nnls
from scipy.spatial.distance import cdist

Floats = NDArray[np.float64]

KERNEL = ((1.0, 1.0), (2e-5, 1000.0))
"""Weight and sharpness of two terms.

The faint, sharp one lets a tiny region show without bending the rest.
"""

_MAX_POINTS = 800
_REFITS = 2
_REACH = 0.7
# How much a test on the wrong side is tolerated, and the least weight of a direction that seems idle.
_SLACK, _IDLE = 1e-6, 0.01


class Boundary:
    """A support vector machine over points of the unit cube. Calling it gives a number above 0 for inside.

    It stretches the cube along the directions in which it finds the surface, so idle parameters cost few
    tests. `relevance` has each parameter's share in those directions.
    """

    def __init__(self, points: ArrayLike, is_inside: ArrayLike) -> None:
        points, signs = np.asarray(points, dtype=float), np.where(is_inside, 1.0, -1.0)
        size = points.shape[1]
        self.stretch, self.relevance = np.eye(size) / _REACH, np.zeros(size)
        self.supports, self.weights, self.bias = (
            points[:0],
            signs[:0],
            float(signs[0]) if len(signs) else -1.0,
        )
        if len(set(signs)) < 2:
            return
        sides = (np.flatnonzero(signs == sign) for sign in (-1, 1))
        chosen = np.concatenate([rows[:: 1 + 2 * len(rows) // _MAX_POINTS] for rows in sides])
        kept = self._fit(points[chosen], signs[chosen])
        for _ in range(_REFITS):
            doubtful = (signs * self(points)).argsort()[: _MAX_POINTS // 2]
            chosen = np.union1d(chosen[kept][: _MAX_POINTS // 2], doubtful)
            self._turn_to_surface()
            kept = self._fit(points[chosen], signs[chosen])

    def __call__(self, points: ArrayLike) -> Floats:
        return self._nearness(np.asarray(points) @ self.stretch, self.supports) @ self.weights + self.bias

    @staticmethod
    def _nearness(some: Floats, others: Floats) -> Floats:
        squares = cdist(some, others, "sqeuclidean")
        return sum(weight / (1 + sharpness * squares) for weight, sharpness in KERNEL)  # type: ignore[return-value]

    def _fit(self, points: Floats, signs: Floats) -> NDArray[np.bool_]:
        """Return which points it rests on. With squared slack, the dual is non-negative least squares."""
        places = points @ self.stretch
        kernel = (self._nearness(places, places) + 1) * np.outer(signs, signs) + _SLACK * np.eye(len(signs))
        root = cholesky(kernel)
        target = solve_triangular(root, np.ones(len(signs)), trans="T")
        weights = nnls(root, target, maxiter=50 * len(signs))[0] * signs
        kept = weights != 0
        self.supports, self.weights, self.bias = places[kept], weights[kept], float(weights.sum())
        return kept

    def _turn_to_surface(self) -> None:
        pulls = self._nearness(self.supports, self.supports) ** 2 * self.weights
        normals = (pulls @ self.supports - pulls.sum(axis=1)[:, None] * self.supports) @ self.stretch
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
        spread = normals.T @ normals / len(normals)
        sizes, directions = np.linalg.eigh(spread)
        self.relevance = spread.diagonal()
        self.stretch = directions * np.sqrt(sizes / max(sizes.max(), 1e-9) + _IDLE) @ directions.T / _REACH
