"""The convex problem that the sparse selectors share. With p_m = X_m w_m, it minimises

    sum_m |y - p_m|^2 / 2  +  lambda sum_g omega_g |w_g|  +  sum_m sigma_m p_m' L_m p_m

Wide designs get Gram matrices only for a working set of groups, which is revised until no other
group violates the optimality conditions. Within that set, coordinate descent solves the easy
problems, and Newton steps take over when it is slow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.solvers.compiled import finite_input
from neurofuse.solvers.copies import Copies
from neurofuse.solvers.descent import ROUNDING, Layout, descend
from neurofuse.solvers.newton import lasso_step, newton_step

# Up to this many columns per design, the whole Gram matrix is cheaper than choosing a part.
NARROW = 200
MIN_GROWTH = 30
MAX_ROUNDS = 200
PRUNING_ROUNDS = 8
LASSO_ROUNDS = 30
# The tolerance while the working set may still change.
ROUGH = 1e-2


@dataclass(frozen=True)
class Groups:
    index: Array
    """The group, from 0, of each of the designs' concatenated columns."""
    penalty: Array
    """Each group's omega, which is positive."""


class SparseFit(NamedTuple):
    weights: Array
    """For the concatenated columns, exactly zero where a group is dropped."""
    objective: Array
    """At the start and after each iteration. It never rises, beyond rounding."""
    converged: bool


class SparseProblem:
    """One training set, whose Gram matrices serve every lambda and sigma.

    `graphs` holds each design's L: symmetric and positive semidefinite, or None for no graph
    term. `lambda_max`, the least lambda at which all weights are zero, does not depend on them.
    """

    def __init__(
        self,
        designs: Sequence[Array],
        y: Array,
        groups: Groups,
        graphs: Sequence[Array | None] | None = None,
    ) -> None:
        n = len(y)
        self._y = finite_input(y, "y", (n,))
        graphs = [None] * len(designs) if graphs is None else graphs
        self._designs = [
            _Design(x, self._y, graph) for x, graph in zip(designs, graphs, strict=True)
        ]
        widths = [x.shape[1] for x in designs]
        self._offsets = np.cumsum([0, *widths])
        self._design_of = np.repeat(np.arange(len(widths)), widths)
        self._index = np.asarray(groups.index)
        self._penalty = finite_input(groups.penalty, "penalty", (len(groups.penalty),))
        if self._index.shape != (sum(widths),) or not (self._penalty > 0).all():
            raise ValueError("each column needs a group, and each group a positive penalty")
        alone = np.where(
            np.bincount(self._index)[self._index] == 1, self._penalty[self._index], np.nan
        )
        self._copies = list(map(Copies, designs, self._by_design(alone)))
        self._target = np.concatenate([design.target for design in self._designs])
        self._pull_at_zero = self._norms(self._target) / self._penalty
        self.lambda_max = float(self._pull_at_zero.max(initial=0.0))
        self._wide = max(widths) > NARROW
        self._work_on(np.full(len(self._penalty), not self._wide))

    def solve_path(
        self,
        lambdas: Sequence[float] | Array,
        sigmas: float | Sequence[float] | Array = 1.0,
        start: Array | None = None,
        tol: float = 1e-6,
    ) -> list[SparseFit]:
        """A fit per lambda, in the order given, each started from that of the next larger.

        `sigmas` is one number or one per design. `start` holds weights for the largest lambda.
        A fit has converged when no group's KKT residual exceeds tol * lambda * omega.
        """
        lambdas = finite_input(lambdas, "lambdas", (len(lambdas),))
        count = len(self._designs)
        sigmas = finite_input(np.broadcast_to(sigmas, count), "sigmas", (count,))
        if ((lambdas <= 0) & (lambdas < self.lambda_max)).any() or (sigmas < 0).any():
            raise ValueError("lambdas must be positive, and sigmas must not be negative")
        weights = np.zeros(len(self._index))
        if start is not None:
            weights[:] = finite_input(start, "start", weights.shape)
        if self._wide:
            self._work_on(self._norms(weights) > 0)
        pull, hessians = self._outside_pull(weights, sigmas), self._hessians(sigmas)
        at_zero = count * (self._y @ self._y) / 2
        fits, stiff = {}, False
        for position in np.argsort(-lambdas):
            strength, traces = float(lambdas[position]), []
            if strength >= self.lambda_max:
                fits[position] = SparseFit(np.zeros(len(weights)), np.array([at_zero]), True)
                continue
            for attempt in range(MAX_ROUNDS):
                accuracy = float(tol)
                if pull.max() > strength * (1 + tol):
                    # Tied groups could leave and return for ever, so in the end all stay.
                    staying = self._working & (attempt >= PRUNING_ROUNDS)
                    self._work_on(self._promising(pull, strength, weights) | staying)
                    hessians, accuracy = self._hessians(sigmas), max(accuracy, ROUGH)
                inside = weights[self._columns]
                trace, converged, stiff = _minimise(
                    hessians, self._layout, strength, inside, accuracy, stiff
                )
                traces.append(trace)
                weights[self._columns] = inside
                pull = self._outside_pull(weights, sigmas)
                if not converged or (accuracy == tol and pull.max() <= strength * (1 + tol)):
                    break
            else:
                converged = False
            shared = weights.copy()
            for copies, own in zip(self._copies, self._by_design(shared), strict=True):
                copies.share(own)
            fits[position] = SparseFit(shared, at_zero + np.concatenate(traces), converged)
        return [fits[position] for position in range(len(lambdas))]

    def share_graph(self, graph: Array) -> None:
        """Give every design this L in place of its own."""
        graph = finite_input(graph, "a graph", (len(self._y),) * 2)
        for design in self._designs:
            design.use_graph(graph)

    def scores(self, weights: Array) -> Array:
        """Each design's p, as a column."""
        parts = zip(self._designs, self._by_design(weights), strict=True)
        return np.column_stack([design.scores(part) for design, part in parts])

    def _by_design(self, values: Array) -> list[Array]:
        return [values[start:stop] for start, stop in pairwise(self._offsets)]

    def _norms(self, values: Array) -> Array:
        return np.sqrt(np.bincount(self._index, values * values, len(self._penalty)))

    def _outside_pull(self, weights: Array, sigmas: Array) -> Array:
        """The lambda below which each group outside the working set would leave zero."""
        if not self._wide:
            return np.zeros(len(self._working))
        if not weights.any():
            return np.where(self._working, 0.0, self._pull_at_zero)
        parts = zip(self._designs, self._by_design(weights), sigmas, strict=True)
        gradient = np.concatenate([design.gradient(part, sigma) for design, part, sigma in parts])
        return np.where(self._working, 0.0, self._norms(gradient) / self._penalty)

    def _promising(self, pull: Array, strength: float, weights: Array) -> Array:
        """The groups in use, and the strongest of those that violate or nearly do."""
        active, wanted = self._norms(weights) > 0, pull > 0.9 * strength
        room = max(MIN_GROWTH, int(active.sum()) // 2)
        if wanted.sum() > room:
            wanted = pull >= np.partition(pull, -room)[-room]
        # Idle groups leave only in bulk, as those that just left tend to come back.
        return wanted | (active if self._working.sum() > active.sum() + room else self._working)

    def _work_on(self, groups: Array) -> None:
        self._working, wanted = groups, groups[self._index]
        place = np.zeros(len(wanted), np.int64)
        for design, offset in zip(self._designs, self._offsets, strict=False):
            design.work_on(wanted[offset : offset + len(design.target)])
            place[offset + design.columns] = np.arange(len(design.columns))
        columns = np.flatnonzero(wanted)
        self._columns = columns = columns[np.argsort(self._index[columns], kind="stable")]
        present, firsts = np.unique(self._index[columns], return_index=True)
        self._layout = Layout(
            bounds=np.append(firsts, len(columns)),
            penalty=self._penalty[present],
            design=self._design_of[columns],
            place=place[columns],
            target=self._target[columns],
            widths=np.array([len(design.columns) for design in self._designs]),
        )

    def _hessians(self, sigmas: Array) -> Array:
        """The designs' Hessians on the working set, one below the other."""
        widths = self._layout.widths
        if len(widths) == 1:
            return self._designs[0].hessian(sigmas[0])[self._layout.place]
        hessians = np.zeros((len(self._columns), widths.max()))
        for m, (design, sigma) in enumerate(zip(self._designs, sigmas, strict=True)):
            own = self._layout.design == m
            hessians[own, : widths[m]] = design.hessian(sigma)[self._layout.place[own]]
        return hessians


def _minimise(
    hessians: Array, layout: Layout, strength: float, weights: Array, tol: float, stiff: bool
) -> tuple[Array, bool, bool]:
    """Improve `weights` in place: the objectives, whether it converged, whether it was stiff.

    Descent first gets about the time that Newton steps would take, unless it was too slow before.
    """
    width = int(layout.widths.max())
    patience = max(10 + width // 6, width - 100)
    iterations, traces = 1 if stiff else patience, []
    is_lasso = len(layout.widths) == 1 and len(layout.penalty) == width
    for _ in range(LASSO_ROUNDS if is_lasso and width > NARROW else 0):
        trace, converged = descend(hessians, layout, strength, weights, tol, 3)
        traces.append(trace)
        if converged or not lasso_step(hessians, layout, strength, weights):
            break
    for _ in range(MAX_ROUNDS):
        trace, converged = descend(hessians, layout, strength, weights, tol, iterations)
        traces.append(trace)
        if converged:
            break
        stiff = True
        iterations = 0 if newton_step(hessians, layout, strength, weights) else patience
    return np.concatenate(traces), converged, stiff


class _Design:
    """One design, with X'X and X'LX for its working columns in their order of admission."""

    def __init__(self, x: Array, y: Array, graph: Array | None) -> None:
        n = len(y)
        self._x = finite_input(x, "a design", (n, x.shape[-1]))
        self._graph = None if graph is None else finite_input(graph, "a graph", (n, n))
        self.target = y @ self._x
        # If no column bears on y, lambda_max must be zero, or rounding error would be fitted.
        reach = np.sqrt(np.einsum("ij,ij->j", self._x, self._x) * (y @ y))
        self.target[np.abs(self.target) <= ROUNDING * reach] = 0
        self.columns = np.zeros(0, np.int64)
        self._chosen = np.zeros((0, n))
        self._gram = self._graph_gram = np.zeros((0, 0))

    def work_on(self, wanted: Array) -> None:
        kept = np.flatnonzero(wanted[self.columns])
        added = np.setdiff1d(np.flatnonzero(wanted), self.columns, assume_unique=True)
        new = self._x.take(added, axis=1).T
        self.columns = np.concatenate([self.columns[kept], added])
        self._chosen = np.concatenate([self._chosen[kept], new])
        self._gram = _revised(self._gram, kept, new @ self._chosen.T)
        if self._graph is not None:
            self._graph_gram = _revised(self._graph_gram, kept, new @ self._graph @ self._chosen.T)

    def use_graph(self, graph: Array) -> None:
        self._graph, self._graph_gram = graph, self._chosen @ graph @ self._chosen.T

    def scores(self, weights: Array) -> Array:
        used = np.flatnonzero(weights)
        return self._x[:, used] @ weights[used]

    def hessian(self, sigma: float) -> Array:
        return self._gram if self._graph is None else self._gram + 2 * sigma * self._graph_gram

    def gradient(self, weights: Array, sigma: float) -> Array:
        scores = weights[self.columns] @ self._chosen
        if self._graph is not None:
            scores += 2 * sigma * (self._graph @ scores)
        return scores @ self._x - self.target


def _revised(matrix: Array, kept: Array, last_rows: Array) -> Array:
    """Part of a symmetric matrix, extended by more rows and their mirror image."""
    old, size = len(kept), last_rows.shape[1]
    extended = np.empty((size, size))
    extended[:old, :old] = matrix if old == len(matrix) else matrix[kept].take(kept, axis=1)
    extended[old:] = last_rows
    extended[:old, old:] = last_rows[:, :old].T
    return extended
