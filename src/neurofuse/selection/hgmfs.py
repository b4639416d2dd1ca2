"""HGM-FS (Zhang et al. 2014): a lasso whose scores keep the angles within triples of labels.

The paper's term for pairs is a multiple of the squared error, so it has no setting of its own.
"""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from neurofuse.selection.base import Selection, Selector, Training
from neurofuse.selection.lasso import lasso_problem
from neurofuse.selection.weighting import Concatenated
from neurofuse.settings import Axis, NonNegative


class Hgmfs(Selector):
    seconds_per_fit: ClassVar[float] = 6e-4

    lambda_ratio: Axis[Annotated[float, Field(gt=0, le=1)]] = (0.1, 0.2, 0.4)
    """Shares of the least lambda at which the lasso drops every feature."""
    triplet: Axis[NonNegative] = (0.01, 0.1)
    """The weight of the mean over triples, against the mean squared error."""

    def select(self, training: Training) -> list[list[Selection]]:
        from neurofuse.solvers.triplets import fit_triplets

        features = Concatenated(training)
        # A triple spans all targets, so a row has one weight: that of its class among all.
        _, label, sizes = np.unique(features.y, axis=1, return_inverse=True, return_counts=True)
        u = 1 / (len(sizes) * sizes[label.ravel()])
        x, y = features.x - u @ features.x, features.y - (features.y @ u)[:, None]
        root = np.sqrt(2 * u)
        lassos = [lasso_problem(root[:, None] * x, root * row).solver for row in y]
        lambdas = np.multiply(self.lambda_ratio, max(lasso.lambda_max for lasso in lassos) or 1)
        starts = zip(*(lasso.solve_path(lambdas) for lasso in lassos), strict=True)
        fits = [
            fit_triplets(x, y, u, sparsity, strength, np.array([fit.weights for fit in start]))
            for sparsity, start in zip(lambdas, starts, strict=True)
            for strength in self.triplet
        ]
        return features.by_target(fits)
