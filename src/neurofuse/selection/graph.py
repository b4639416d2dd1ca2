"""The group lasso with a penalty on similar people getting different scores."""

from abc import abstractmethod
from functools import cache
from typing import Any, ClassVar

import numpy as np

from neurofuse.data import Array
from neurofuse.selection.base import Selection, Training
from neurofuse.selection.sparse import RegionProblem, SparseSelector
from neurofuse.settings import Axis, NonNegative, PerModality, Point
from neurofuse.splits import derive_seed


def with_unit_diagonal(penalty: Array) -> Array:
    """Scaled to a mean diagonal of 1, so that sigma means the same at any cohort size."""
    return penalty / (np.trace(penalty) / len(penalty) or 1)


class GraphSelector(SparseSelector):
    """Subclasses differ only in the graph that joins one modality's people."""

    seconds_per_fit: ClassVar[float] = 3e-4

    sigma: PerModality[Axis[NonNegative]] = (0.1, 1.0)
    """The weight of the graph's penalty."""

    @abstractmethod
    def similarity(self, x: Array, y: Array, seed: int, point: Point) -> Array:
        """`point` holds a value of each axis that the subclass adds."""

    def penalty_matrix(self, similarity: Array) -> Array:
        from neurofuse.solvers.graphs import laplacian

        return laplacian(similarity)

    def similarities(self, training: Training, y: Array) -> dict[str, Array]:
        return self._similarities_at(training, y, self._graph_part(self.points()[0]))

    def select_for(self, training: Training, y: Array) -> list[Selection]:
        @cache
        def problem(**graph_point: Any) -> RegionProblem:
            similarities = self._similarities_at(training, y, graph_point).values()
            graphs = [with_unit_diagonal(self.penalty_matrix(each)) for each in similarities]
            return RegionProblem(training.blocks, y, graphs)

        def path(point: Point) -> list[Selection]:
            sigmas = [point["sigma" if "sigma" in point else f"sigma_{m}"] for m in training.blocks]
            return problem(**self._graph_part(point)).path(self.lambda_ratio, sigmas)

        return self.in_grid_order(path)

    def _graph_part(self, point: Point) -> Point:
        added = type(self).model_fields.keys() - GraphSelector.model_fields.keys()
        return {name: value for name, value in point.items() if name in added}

    def _similarities_at(self, training: Training, y: Array, point: Point) -> dict[str, Array]:
        return {
            modality: self.similarity(block.values, y, derive_seed(training.seed, modality), point)
            for modality, block in training.blocks.items()
        }
