"""The shared sparse problem with one graph for all designs, which is learned with the weights."""

from typing import Protocol, Self

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.graphs import laplacian
from neurofuse.solvers.sparse import SparseFit, SparseProblem


class LearnedGraph(Protocol):
    """One state of the graph. It never changes, so fits can share their first."""

    @property
    def similarity(self) -> Array: ...

    @property
    def sigma(self) -> float:
        """The weight of its Laplacian in the sparse problem."""

    @property
    def cost(self) -> float:
        """The terms that it adds to the sparse problem's objective, which hold no weight."""

    @property
    def solved(self) -> bool:
        """Whether the step that gave this state converged."""

    def improved(self, scores: Array) -> Self:
        """The next state, given each design's scores as a column."""


def fit_weights(
    problem: SparseProblem, graph: LearnedGraph, lambdas: Array, start: Array | None = None
) -> list[SparseFit]:
    problem.share_graph(laplacian(graph.similarity))
    return problem.solve_path(lambdas, graph.sigma, start)


def alternate(
    problem: SparseProblem,
    graph: LearnedGraph,
    strength: float,
    fit: SparseFit,
    rounds: int,
    tolerance: float,
) -> tuple[SparseFit, LearnedGraph]:
    """Improve the graph and the weights in turn, from the weights that fit the first graph."""
    trace, settled = [fit.objective[-1] + graph.cost], False
    while len(trace) <= rounds and not settled:
        graph = graph.improved(problem.scores(fit.weights))
        (fit,) = fit_weights(problem, graph, np.array([strength]), fit.weights)
        trace.append(fit.objective[-1] + graph.cost)
        # Not relative to the whole: a large and nearly constant cost would end the fit early.
        settled = bool(abs(trace[-2] - trace[-1]) <= tolerance * fit.objective[-1])
    converged = settled and fit.converged and graph.solved
    return SparseFit(fit.weights, np.array(trace), converged), graph
