"""The group lasso with a penalty on similar people getting different scores."""

from abc import abstractmethod

import numpy as np

from neurofuse.data import Array
from neurofuse.selection.base import Selection, Training
from neurofuse.selection.sparse import RegionProblem, SparseSelector
from neurofuse.settings import Axis, NonNegative, PerModality
from neurofuse.splits import derive_seed


def laplacian(similarity: Array) -> Array:
    symmetric = (similarity + similarity.T) / 2
    return np.diag(symmetric.sum(axis=1)) - symmetric


def with_unit_diagonal(penalty: Array) -> Array:
    """Scaled to a mean diagonal of 1, so that sigma means the same at any cohort size."""
    return penalty / (np.trace(penalty) / len(penalty) or 1)


class GraphSelector(SparseSelector):
    """Subclasses differ only in the graph that joins one modality's people."""

    sigma: PerModality[Axis[NonNegative]] = (0.1, 1.0)

    @abstractmethod
    def similarity(self, x: Array, y: Array, seed: int) -> Array: ...

    def penalty(self, similarity: Array) -> Array:
        return laplacian(similarity)

    def similarities(self, training: Training, y: Array) -> dict[str, Array]:
        return {
            modality: self.similarity(block.values, y, derive_seed(training.seed, modality))
            for modality, block in training.blocks.items()
        }

    def select_for(self, training: Training, y: Array) -> list[Selection]:
        similarities = self.similarities(training, y).values()
        graphs = [with_unit_diagonal(self.penalty(similarity)) for similarity in similarities]
        problem = RegionProblem(training.blocks, y, graphs)
        first_lambda = self.points()[: self.size // len(self.lambda_ratio)]
        paths = [
            problem.path(
                self.lambda_ratio,
                [point["sigma" if "sigma" in point else f"sigma_{m}"] for m in training.blocks],
            )
            for point in first_lambda
        ]
        return [selection for by_sigma in zip(*paths, strict=True) for selection in by_sigma]
