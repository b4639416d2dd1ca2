"""The Euclidean baseline of Hao et al. 2020: people are similar as far as their features are."""

import numpy as np

from neurofuse.data import Array
from neurofuse.selection.graph import GraphSelector
from neurofuse.settings import Point


class Euclid(GraphSelector):
    def similarity(self, x: Array, y: Array, seed: int, point: Point) -> Array:
        from neurofuse.solvers.graphs import squared_distances

        distances = squared_distances(x)
        mean_over_pairs = distances.sum() / (len(x) * (len(x) - 1))
        return np.exp(-distances / (mean_over_pairs or 1))
