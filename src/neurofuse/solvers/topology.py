"""The graph of SETMFS: a topology S that all modalities share. With scores p_m, it minimises

    alpha |S - I|^2  +  sum_m [ tr(S N_m S')  +  |Z_m - Z0_m|^2  +  eta p_m' Lap(S) p_m
        +  |X_m - V_m X_m|^2 / d_m  +  rho |V_m|^2  +  gamma sum_ij s_ij |v_mi - v_mj|^2 ]

Z_m is a modality's neighbour graph, N_m its Laplacian normalised by the degrees of Z0_m, and V_m
expresses each person by the others. Rows of S and Z_m lie on the simplex.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.graphs import adaptive_neighbours, laplacian, squared_distances
from neurofuse.solvers.simplex import minimise_rows, project_rows


class View:
    """What one modality gives every grid point.

    V is held as VQ, with Q the eigenvectors of XX'/d. That keeps its norm and the distances
    between its rows, and makes its equation diagonal on one side.
    """

    def __init__(self, x: Array, k: int, rho: float) -> None:
        self.anchor, _ = adaptive_neighbours(squared_distances(x), k)
        self._scale = (self.anchor + self.anchor.T).sum(axis=1) ** -0.5 * np.sqrt(2)
        variances, self.basis = np.linalg.eigh(x @ x.T / x.shape[1])
        self._variances, self._rho = np.maximum(variances, 0), rho
        self.ridge_expression = self.basis * (self._variances / (self._variances + rho))

    def normalised_laplacian(self, neighbours: Array) -> Array:
        return self._scale[:, None] * laplacian(neighbours) * self._scale

    def best_neighbours(self, similarity: Array) -> Array:
        n = len(similarity)
        wanted = self.anchor - squared_distances((similarity * self._scale).T) / 4
        others, neighbours = ~np.eye(n, dtype=bool), np.zeros((n, n))
        neighbours[others] = project_rows(wanted[others].reshape(n, n - 1)).ravel()
        return neighbours

    def best_expression(self, roughness: Array, modes: Array) -> Array:
        """Solve RV + V(K + rho I) = K, given the eigenvalues and eigenvectors of R."""
        gains = self._variances / (roughness[:, None] + self._variances + self._rho)
        return modes @ (modes.T @ self.basis * gains)

    def cost(self, neighbours: Array, expression: Array) -> float:
        error = ((self.basis - expression) ** 2).sum(axis=0) @ self._variances
        return error + self._rho * _square(expression) + _square(neighbours - self.anchor)


@dataclass(frozen=True)
class Topology:
    views: Sequence[View]
    alpha: float
    gamma: float
    eta: float
    learns_neighbours: bool
    similarity: Array
    neighbours: Sequence[Array]
    manifold: Array
    """The sum of the N_m."""
    expressions: Sequence[Array]
    solved: bool = True

    @classmethod
    def from_views(
        cls, views: Sequence[View], alpha: float, gamma: float, eta: float, learns_neighbours: bool
    ) -> Self:
        anchors = [view.anchor for view in views]
        start = np.mean(anchors, axis=0), anchors, _manifold(views, anchors)
        expressions = [view.ridge_expression for view in views]
        return cls(views, alpha, gamma, eta, learns_neighbours, *start, expressions)

    @property
    def sigma(self) -> float:
        """Half of eta, as the sparse problem halves its loss. So is `cost` halved."""
        return self.eta / 2

    @cached_property
    def cost(self) -> float:
        s = self.similarity
        own = sum(map(View.cost, self.views, self.neighbours, self.expressions))
        shared = np.vdot(s, s @ self.manifold + self._disagreement)
        return float(own + shared + self.alpha * _square(s - np.eye(len(s)))) / 2

    @cached_property
    def _disagreement(self) -> Array:
        return self.gamma * squared_distances(np.hstack(self.expressions))

    def improved(self, scores: Array) -> Self:
        """Minimise over Z, S and V in turn."""
        neighbours, manifold = self.neighbours, self.manifold
        if self.learns_neighbours:
            neighbours = [view.best_neighbours(self.similarity) for view in self.views]
            manifold = _manifold(self.views, neighbours)
        pull = self.alpha * np.eye(len(scores))
        apart = self._disagreement + self.eta / 2 * squared_distances(scores)
        similarity, solved = minimise_rows(manifold + pull, 2 * pull - apart, self.similarity)
        roughness, modes = np.linalg.eigh(2 * self.gamma * laplacian(similarity))
        return replace(
            self,
            similarity=similarity,
            neighbours=neighbours,
            manifold=manifold,
            expressions=[view.best_expression(roughness.clip(0), modes) for view in self.views],
            solved=solved,
        )


def _manifold(views: Sequence[View], neighbours: Sequence[Array]) -> Array:
    return np.sum(list(map(View.normalised_laplacian, views, neighbours)), axis=0)


def _square(matrix: Array) -> float:
    return float(np.vdot(matrix, matrix))
