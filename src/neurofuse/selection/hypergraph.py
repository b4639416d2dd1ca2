"""HMTFS (Shao et al. 2020): each person and those nearest to them form a hyperedge."""

from typing import Annotated

import numpy as np
from pydantic import Field

from neurofuse.data import Array
from neurofuse.selection.graph import GraphSelector
from neurofuse.settings import Axis, Point


class Hypergraph(GraphSelector):
    k: Axis[Annotated[int, Field(ge=2)]] = (7,)
    """The size of a hyperedge, with the person at its centre."""

    def similarity(self, x: Array, y: Array, seed: int, point: Point) -> Array:
        from neurofuse.solvers.graphs import graph_of, nearest_others, squared_distances

        neighbours, _ = nearest_others(squared_distances(x), point["k"] - 1)
        edges = graph_of(neighbours, 1) + np.eye(len(x))
        scaled = edges / np.sqrt(edges.sum(axis=0) * edges.sum(axis=1, keepdims=True))
        return scaled.T @ scaled

    def penalty_matrix(self, similarity: Array) -> Array:
        return np.eye(len(similarity)) - similarity
