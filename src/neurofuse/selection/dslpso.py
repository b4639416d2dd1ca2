"""DSLPSO: a particle swarm looks for the features on which a linear SVM validates best."""

from itertools import islice
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from neurofuse.data import Array
from neurofuse.errors import UserError
from neurofuse.metrics import balancing_weights
from neurofuse.selection.base import Selection, Training, TwoClassSelector, keeping
from neurofuse.selection.weighting import Concatenated
from neurofuse.settings import Axis, Count, Positive, Share
from neurofuse.splits import Split, derive_seed, divide, people_per_class

# The swarm grows with the width, so its memory grows with the square: about 1 GB here.
MAX_FEATURES = 15_000
KERNEL_ENTRIES_PER_BATCH = 200_000


class Dslpso(TwoClassSelector):
    seconds_per_fit: ClassVar[float] = 0.1
    has_signs: ClassVar[bool] = False

    generations: Axis[Count] = (10, 20, 30)
    """Where to stop. One run serves them all."""
    folds: Annotated[int, Field(ge=2, le=100)] = 3
    """Folds of the SVM that judges a particle."""
    C: Positive = 1.0
    """That SVM's cost of the hinge loss."""
    size_cost: Share = 0.01
    """The weight of the share of features kept. The error has the rest."""

    def select_for(self, training: Training, y: Array) -> list[Selection]:
        from neurofuse.solvers.swarm import evolve

        x = Concatenated(training).x
        if x.shape[1] > MAX_FEATURES:
            raise UserError(
                f"dslpso takes at most {MAX_FEATURES} features, but has {x.shape[1]}. "
                "Filter them first, or use another selector."
            )
        splits = validation_splits(y, training.persons, self.folds, training.seed)
        seed = derive_seed(training.seed, "swarm")
        swarm = evolve(lambda masks: self.costs(x, y, splits, masks), x.shape[1], seed)
        history = list(islice(swarm, max(self.generations) + 1))
        trace = np.array([generation.cost for generation in history])
        return [
            keeping(history[g].best, history[g].centre, history[g].centre, trace[: g + 1])
            for g in self.generations
        ]

    def costs(self, x: Array, y: Array, splits: tuple[Split, ...], masks: Array) -> Array:
        """What the swarm minimises, for each row of `masks`. An empty one costs most."""
        columns, batch = x.T.copy(), max(1, KERNEL_ENTRIES_PER_BATCH // len(y) ** 2)
        errors = [
            self._errors(columns, y, splits, masks[first : first + batch])
            for first in range(0, len(masks), batch)
        ]
        costs = (1 - self.size_cost) * np.concatenate(errors) + self.size_cost * masks.mean(axis=1)
        return np.where(masks.any(axis=1), costs, 2.0)

    def _errors(self, columns: Array, y: Array, splits: tuple[Split, ...], masks: Array) -> Array:
        """The share of test rows that are wrong, with the classes weighted equally."""
        from neurofuse.solvers.svm import score_kernel_mixes

        kernels = np.empty((len(masks), len(y), len(y)))
        for kernel, mask in zip(kernels, masks, strict=True):
            kept = columns[mask]
            np.matmul(kept.T, kept, out=kernel)
        sizes = np.einsum("kii->k", kernels) / len(y)
        mixes, costs = np.diag(1 / np.where(sizes > 0, sizes, 1)), np.full(len(masks), self.C)
        flat, scores = kernels.reshape(len(masks), -1), np.empty((len(masks), len(y)))
        for split in splits:
            train, test = (
                flat.take(rows[:, None] * len(y) + split.train, axis=1)
                for rows in (split.train, split.test)
            )
            signs = y[split.train]
            scores[:, split.test] = score_kernel_mixes(
                train, test, signs, balancing_weights(signs), mixes, costs
            )
        return ((scores > 0) != (y > 0)) @ balancing_weights(y) / len(y)


def validation_splits(y: Array, persons: Array, folds: int, seed: int) -> tuple[Split, ...]:
    """As many folds as the smaller class allows. With one person in it, test on the same rows."""
    labels, rows = (y > 0).astype(int), np.arange(len(y))
    folds = min(folds, people_per_class(labels, persons, 2).min())
    if folds < 2:
        return (Split(rows, rows, seed),)
    return divide(labels, persons, rows, folds, derive_seed(seed, "folds"))
