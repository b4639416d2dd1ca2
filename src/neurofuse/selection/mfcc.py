"""MFCC (Hao et al. 2020): people are similar when a random forest puts them in one leaf."""

from math import isqrt
from typing import Annotated, ClassVar

from pydantic import Field

from neurofuse.data import Array
from neurofuse.selection.graph import GraphSelector


class Mfcc(GraphSelector):
    seconds_per_fit: ClassVar[float] = 4e-3

    trees: Annotated[int, Field(ge=1, le=100_000)] = 1000

    def similarity(self, x: Array, y: Array, seed: int) -> Array:
        from neurofuse.solvers.forest import grow_forest, proximity

        return proximity(grow_forest(x, y, self.trees, isqrt(x.shape[1]), seed), x)
