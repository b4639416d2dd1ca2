"""SMML (Wang et al. 2013, as Zhang et al. 2014 use it): SVMs that drop features and modalities."""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from neurofuse.selection.base import Selection, Selector, Training
from neurofuse.selection.weighting import Concatenated
from neurofuse.settings import Axis, Share


class Smml(Selector):
    seconds_per_fit: ClassVar[float] = 2e-3

    lambda_ratio: Axis[Annotated[float, Field(gt=0, le=1)]] = (0.1, 0.2, 0.4)
    """Shares of the least feature penalty that alone drops every feature."""
    modality_ratio: Axis[Share] = (0.1,)
    """Shares of the least modality penalty that alone drops every modality."""

    def select(self, training: Training) -> list[list[Selection]]:
        from neurofuse.solvers.splitting import Penalty

        features = Concatenated(training)
        blocks = np.split(features.contrasts, np.cumsum(features.widths)[:-1], axis=1)
        feature_max = np.linalg.norm(features.contrasts, axis=0).max() or 1.0
        modality_max = max(np.linalg.norm(block, axis=1).max() for block in blocks)
        penalties = [
            Penalty(point["lambda_ratio"] * feature_max, point["modality_ratio"] * modality_max)
            for point in self.points()
        ]
        return features.by_target(features.hinge_problem().solve_path(penalties))
