"""The graph of ASMFS, in which everyone shares a weight of 1 among k people of their own class.

With delta_ij the squared distance between two people's scores, it minimises

    strength sum_ij (s_ij delta_ij + ridge s_ij^2)
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.graphs import (
    adaptive_neighbours,
    graph_of,
    nearest_others,
    squared_distances,
)
from neurofuse.solvers.simplex import project_rows

# Where all neighbours are equally far, the ridge would be zero.
LEAST_RIDGE = 1e-12


@dataclass(frozen=True)
class ClassNeighbours:
    classes: Sequence[Array]
    """The rows of each class of two or more. Anyone else has no neighbour."""
    k: int
    strength: float
    ridge: float
    similarity: Array
    solved: bool = True

    @classmethod
    def from_distances(cls, distances: Array, y: Array, k: int, strength: float) -> Self:
        classes = [rows for label in (-1, 1) if len(rows := np.flatnonzero(y == label)) > 1]
        similarity, totals = np.zeros(distances.shape), np.zeros(len(y))
        for rows in classes:
            within = np.ix_(rows, rows)
            similarity[within], totals[rows] = adaptive_neighbours(distances[within], k)
        return cls(classes, k, strength, max(totals.mean() / 2, LEAST_RIDGE), similarity)

    @property
    def sigma(self) -> float:
        """The sum over ordered pairs is twice the Laplacian's quadratic form."""
        return 2 * self.strength

    @property
    def cost(self) -> float:
        return self.strength * self.ridge * float(np.vdot(self.similarity, self.similarity))

    def improved(self, scores: Array) -> Self:
        similarity = np.zeros(self.similarity.shape)
        for rows in self.classes:
            neighbours, apart = nearest_others(squared_distances(scores[rows]), self.k)
            weights = project_rows(-apart / (2 * self.ridge))
            similarity[np.ix_(rows, rows)] = graph_of(neighbours, weights)
        return replace(self, similarity=similarity)
