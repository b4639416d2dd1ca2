"""What the selectors built on the shared sparse problem have in common."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated

import numpy as np
from pydantic import Field

from neurofuse.data import Array, Block
from neurofuse.selection.base import Selection, TwoClassSelector, keeping
from neurofuse.settings import Axis, Point

if TYPE_CHECKING:
    from neurofuse.solvers.sparse import SparseFit


class SparseSelector(TwoClassSelector):
    lambda_ratio: Axis[Annotated[float, Field(gt=0, le=1)]] = (0.05, 0.1, 0.2, 0.4)
    """Shares of the least lambda that drops every feature."""

    def in_grid_order(self, path: Callable[[Point], list[Selection]]) -> list[Selection]:
        """Join the paths along lambda, the slowest axis, from each point at the first lambda."""
        paths = map(path, self.points()[: self.size // len(self.lambda_ratio)])
        return [selection for at_lambda in zip(*paths, strict=True) for selection in at_lambda]


class RegionProblem:
    """The multi-task group lasso, in which features of one name stand or fall together."""

    def __init__(
        self, blocks: Mapping[str, Block], y: Array, graphs: Sequence[Array] | None = None
    ) -> None:
        from neurofuse.solvers.sparse import Groups, SparseProblem

        names = np.concatenate([block.features for block in blocks.values()])
        _, index, sizes = np.unique(names, return_inverse=True, return_counts=True)
        self.groups = Groups(index, np.sqrt(sizes / len(blocks)))
        self._designs, self._y = [block.values for block in blocks.values()], y
        self.solver: SparseProblem = SparseProblem(self._designs, y, self.groups, graphs)

    def path(self, ratios: Sequence[float], sigmas: Sequence[float] | float = 0) -> list[Selection]:
        lambdas = np.multiply(ratios, self.solver.lambda_max)
        return [self.selection(fit) for fit in self.solver.solve_path(lambdas, sigmas)]

    def selection(self, fit: "SparseFit") -> Selection:
        kept = fit.weights != 0
        ranking = kept if kept.any() else np.abs(self._y @ np.hstack(self._designs))
        return keeping(kept, fit.weights, ranking, fit.objective, fit.converged)
