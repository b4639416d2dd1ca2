"""Removing a nuisance that extraction measured, such as the size of a person's network."""

from dataclasses import replace

import numpy as np

from neurofuse.data import Block
from neurofuse.transforms.base import State, Step


class Adjustment(Step):
    """Subtracts each feature's straight-line dependence on the Block's `nuisance`.

    The line is not extended beyond the training range, where one odd row could have set it.
    """

    def fit(self, training: Block) -> State:
        assert training.nuisance is not None
        nuisance, observed = training.nuisance, ~np.isnan(training.values)
        means = nuisance @ observed / np.maximum(observed.sum(axis=0), 1)
        deviations = (nuisance[:, None] - means) * observed
        spread = (deviations**2).sum(axis=0)
        shared = (deviations * np.nan_to_num(training.values)).sum(axis=0)
        slopes = shared / np.where(spread > 1e-12 * (nuisance @ nuisance), spread, np.inf)
        return {
            "slopes": slopes,
            "span": np.array([nuisance.min(), nuisance.mean(), nuisance.max()]),
        }

    def apply(self, state: State, block: Block) -> Block:
        assert block.nuisance is not None
        low, mean, high = state["span"]
        shift = np.outer(block.nuisance.clip(low, high) - mean, state["slopes"])
        return replace(block, values=block.values - shift)
