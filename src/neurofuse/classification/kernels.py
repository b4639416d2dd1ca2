"""The kernels of one training set. Each has a mean training diagonal of 1, or else is zero."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from neurofuse.classification.geometry import (
    mean_squared_distance,
    mean_squared_length,
    squared_distances,
)
from neurofuse.data import Array

KernelName = Literal["linear", "rbf"]


class LinearKernel:
    def __init__(self, train: Array) -> None:
        size = mean_squared_length(train)
        self.train, self.scale = train, 1 / size if size else 0.0

    def pairs(self, rows: Array, out: Array | None = None) -> Array:
        """The costly part of the kernel, rows by training rows, which serves every gamma."""
        return np.matmul(rows * self.scale, self.train.T, out=out)

    def values(self, pairs: Array, gamma: float) -> Array:
        return pairs

    def term(self, dual: Array, gamma: float) -> dict[str, Any]:
        """What `term_scores` needs to give this kernel's part of the score."""
        return {"slopes": self.scale * (dual @ self.train)}


class RbfKernel:
    """exp(-gamma * squared distance / mean squared training distance)."""

    def __init__(self, train: Array) -> None:
        size = mean_squared_distance(train)
        self.train, self.scale = train, 1 / size if size else 0.0

    def pairs(self, rows: Array, out: Array | None = None) -> Array:
        return np.multiply(self.scale, squared_distances(rows, self.train), out=out)

    def values(self, pairs: Array, gamma: float) -> Array:
        return np.exp(-gamma * pairs) if self.scale else pairs

    def term(self, dual: Array, gamma: float) -> dict[str, Any]:
        if not (self.scale and dual.any()):
            return {"slopes": np.zeros(self.train.shape[1])}
        support = dual != 0
        return {"support": self.train[support], "dual": dual[support], "rate": gamma * self.scale}


Kernel = LinearKernel | RbfKernel
KERNELS: dict[KernelName, type[Kernel]] = {"linear": LinearKernel, "rbf": RbfKernel}


def term_scores(term: Mapping[str, Any], rows: Array) -> Array:
    if "slopes" in term:
        return rows @ term["slopes"]
    return np.exp(-term["rate"] * squared_distances(rows, term["support"])) @ term["dual"]
