"""Mean imputation and scaling, per feature."""

from dataclasses import replace

import numpy as np

from neurofuse.data import Block
from neurofuse.transforms.base import State, Step

# Spread below this share of a feature's size is rounding error, not signal.
_CONSTANT = 1e-12


class ZScore(Step):
    """Missing values take the training mean. A feature that is constant in training becomes 0."""

    def fit(self, training: Block) -> State:
        observed = ~np.isnan(training.values)
        mean = np.nansum(training.values, axis=0) / np.maximum(observed.sum(axis=0), 1)
        sd = np.sqrt(np.mean(np.where(observed, training.values - mean, 0) ** 2, axis=0))
        return {"mean": mean, "scale": np.where(sd > _CONSTANT * np.abs(mean), sd, 0)}

    def apply(self, state: State, block: Block) -> Block:
        scale = np.where(state["scale"] > 0, state["scale"], np.inf)
        scaled = (block.values - state["mean"]) / scale
        scaled[np.isnan(scaled)] = 0
        return replace(block, values=scaled, unit="")
