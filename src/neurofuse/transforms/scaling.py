"""Mean imputation and scaling, per feature."""

from dataclasses import replace
from typing import Literal

import numpy as np

from neurofuse.data import Block
from neurofuse.transforms.base import State, Step
from neurofuse.transforms.regression import column_means

# Spread below this share of a feature's size is rounding error, not signal.
_CONSTANT = 1e-12


class Scaling(Step):
    """Missing values take the training mean. A feature that is constant in training becomes 0.

    Every form ends centred, because the sparse selectors have no intercept.
    """

    scaling: Literal["zscore", "minmax"] = "zscore"
    unit_norm: bool = False

    def fit(self, training: Block) -> State:
        observed = ~np.isnan(training.values)
        mean = column_means(training.values)
        centred = np.where(observed, training.values - mean, 0)
        by_range = self.scaling == "minmax"
        spread = np.ptp(centred, axis=0) if by_range else np.sqrt(np.mean(centred**2, axis=0))
        varies = spread > _CONSTANT * np.abs(mean)
        if self.unit_norm:  # The first division cancels; its origin does not.
            spread = np.linalg.norm(centred - (centred.min(axis=0) if by_range else 0), axis=0)
        return {"mean": mean, "scale": np.where(varies, spread, 0)}

    def apply(self, state: State, block: Block) -> Block:
        scale = np.where(state["scale"] > 0, state["scale"], np.inf)
        scaled = (block.values - state["mean"]) / scale
        scaled[np.isnan(scaled)] = 0
        return replace(block, values=scaled, unit="")
