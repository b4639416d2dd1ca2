"""MKL (Zhang et al. 2014): a linear kernel per feature, with weights that all targets share."""

from typing import ClassVar

import numpy as np

from neurofuse.selection.base import Selection, Selector, Training
from neurofuse.selection.weighting import Concatenated, weighting
from neurofuse.settings import Axis, Positive


class Mkl(Selector):
    seconds_per_fit: ClassVar[float] = 2e-3
    has_signs: ClassVar[bool] = False

    C: Axis[Positive] = (3.0, 10.0, 30.0)
    """The cost of the hinge loss, averaged over rows. A larger one keeps more."""

    def select(self, training: Training) -> list[list[Selection]]:
        from neurofuse.solvers.splitting import Penalty

        features = Concatenated(training)
        ranking = np.linalg.norm(features.contrasts, axis=0)
        # The best beta is proportional to the weights' norms, which leaves their sum, squared.
        penalties = [Penalty(1 / cost, squared=True) for cost in self.C]
        selections = []
        for fit in features.hinge_problem().solve_path(penalties):
            norms = np.linalg.norm(fit.weights, axis=0)
            selections.append(weighting(norms / (norms.sum() or 1), ranking, fit))
        return [selections] * len(training.targets)
