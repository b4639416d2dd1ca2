"""What Zhang et al. 2014's selectors share: they weight concatenated features for all targets."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from neurofuse.data import Array
from neurofuse.metrics import balancing_weights
from neurofuse.selection.base import Selection, Training, keeping

if TYPE_CHECKING:
    from neurofuse.solvers.hinge import HingeProblem
    from neurofuse.solvers.sparse import SparseFit

# A weight below this share of the largest is within the solvers' error of zero.
NEGLIGIBLE = 1e-4


class Concatenated:
    """All features, centred and divided by one common `scale`, so that no grid depends on units."""

    def __init__(self, training: Training) -> None:
        x = np.hstack(training.designs, dtype=float)
        varies = np.ptp(x, axis=0) != 0
        # Centring alone would leave rounding errors in a constant column.
        x = (x - x.mean(axis=0)) * varies
        self.scale = float(np.sqrt(np.vdot(x, x) / (len(x) * max(varies.sum(), 1)))) or 1.0
        self.x, self.y = x / self.scale, training.targets
        self.widths = [design.shape[1] for design in training.designs]
        self.row_weights = np.array([balancing_weights(y) for y in self.y]) / len(x)
        self.contrasts = (self.row_weights * self.y) @ self.x
        """Half the difference in class means, by target: minus the hinge loss's slope at zero."""

    def hinge_problem(self) -> "HingeProblem":
        from neurofuse.solvers.hinge import HingeProblem

        return HingeProblem(self.x, self.y, self.row_weights, self.widths)

    def by_target(self, fits: "list[SparseFit]") -> list[list[Selection]]:
        """Each target's own weights at each grid point, in the units of the features given."""
        return [
            [weighting(fit.weights[target] / self.scale, np.abs(contrast), fit) for fit in fits]
            for target, contrast in enumerate(self.contrasts)
        ]


def weighting(weights: Array, ranking: Array, fit: "SparseFit") -> Selection:
    """Multiply features by their weights' sizes, scaled to a root mean square of 1."""
    kept = np.abs(weights) > NEGLIGIBLE * np.abs(weights).max()
    selection = keeping(kept, weights, ranking, fit.objective, fit.converged)
    sizes = np.abs(selection.weights) if kept.any() else selection.multipliers.astype(float)
    return replace(selection, multipliers=sizes / np.sqrt(np.mean(sizes[sizes > 0] ** 2)))
