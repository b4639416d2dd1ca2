"""The group lasso with one graph of people for all modalities, learned with the weights."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from neurofuse.data import Array
from neurofuse.selection.base import Selection, Training
from neurofuse.selection.sparse import RegionProblem, SparseSelector
from neurofuse.settings import Count, Point, Positive

if TYPE_CHECKING:
    from neurofuse.solvers.alternation import LearnedGraph


class LearnedGraphSelector(SparseSelector):
    """Each grid point starts afresh. The problem is not convex, so a start from another point's
    answer would make the result depend on the rest of the grid."""

    objective_scale: ClassVar[float] = 1
    """The method's objective over that of the sparse problem, whose loss is halved."""

    rounds: Count = 50
    """The most turns between graph and weights. A fit that uses them up is reported as not
    converged."""
    tolerance: Positive = 1e-4
    """A fit has converged when a round lowers the objective by at most this share of the terms that
    hold the weights."""

    @abstractmethod
    def first_graphs(self, training: Training, y: Array) -> Callable[[Point], "LearnedGraph"]:
        """Do the work that all grid points share, and return what gives each its first graph."""

    def select_for(self, training: Training, y: Array) -> list[Selection]:
        problem, first_graph = RegionProblem(training.blocks, y), self.first_graphs(training, y)
        return self.in_grid_order(
            lambda point: [selection for selection, _ in self._path(problem, first_graph(point))]
        )

    def similarities(self, training: Training, y: Array) -> dict[str, Array]:
        first = self.first_graphs(training, y)(self.points()[0])
        _, learned = next(self._path(RegionProblem(training.blocks, y), first))
        return {"shared": learned}

    def _path(
        self, problem: RegionProblem, first: "LearnedGraph"
    ) -> Iterator[tuple[Selection, Array]]:
        from neurofuse.solvers.alternation import alternate, fit_weights

        solver = problem.solver
        lambdas = np.multiply(self.lambda_ratio, solver.lambda_max)
        for strength, start in zip(lambdas, fit_weights(solver, first, lambdas), strict=True):
            fit, graph = alternate(solver, first, strength, start, self.rounds, self.tolerance)
            fit = fit._replace(objective=self.objective_scale * fit.objective)
            yield problem.selection(fit), graph.similarity
