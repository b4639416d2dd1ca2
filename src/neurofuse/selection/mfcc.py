"""MFCC (Hao et al. 2020): people are similar when a random forest puts them in one leaf."""

from math import isqrt
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from neurofuse.data import Array
from neurofuse.selection.graph import GraphSelector
from neurofuse.settings import Axis, Count, Point
from neurofuse.splits import derive_seed


class Mfcc(GraphSelector):
    seconds_per_fit: ClassVar[float] = 4e-3

    trees: Annotated[int, Field(ge=1, le=100_000)] = 1000
    """The size of each modality's forest."""
    features_per_split: Axis[Count] | None = None
    """How many each split tries. By default the square root of each modality's width, and never
    more than the width."""
    forest: Literal["supervised", "unsupervised"] = "supervised"
    """`unsupervised` sees no labels, and tells the real rows from a copy with each column
    shuffled."""
    penalty: Literal["laplacian", "raw"] = "laplacian"
    """`raw` penalises with the proximities themselves, in place of their Laplacian."""

    def similarity(self, x: Array, y: Array, seed: int, point: Point) -> Array:
        from neurofuse.solvers.forest import grow_forest, proximity

        width = x.shape[1]
        tried = min(point.get("features_per_split", isqrt(width)), width)
        examples = (x, y) if self.forest == "supervised" else _real_and_shuffled(x, seed)
        return proximity(grow_forest(*examples, self.trees, tried, seed), x)

    def penalty_matrix(self, similarity: Array) -> Array:
        return similarity if self.penalty == "raw" else super().penalty_matrix(similarity)


def _real_and_shuffled(x: Array, seed: int) -> tuple[Array, Array]:
    """Two classes that only the dependence between features tells apart."""
    shuffled = np.random.default_rng(derive_seed(seed, "shuffled")).permuted(x, axis=0)
    return np.vstack([x, shuffled]), np.repeat([1.0, -1.0], len(x))
