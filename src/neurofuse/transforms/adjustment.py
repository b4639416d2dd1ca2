"""Removing confounds, and nuisances that extraction measured, such as head or network size."""

from dataclasses import replace

import numpy as np

from neurofuse.data import Block
from neurofuse.transforms.base import State, Step

# Only enough to settle nuisances that are constant or repeat each other, as a category's levels do.
_RIDGE = 1e-10
_ALL_EXPLAINED = 1e-12


class Adjustment(Step):
    """Subtracts each feature's linear dependence on the Block's `nuisance`.

    The fit is not extended beyond the training range, where one odd row could have set it.
    """

    def fit(self, training: Block) -> State:
        assert training.nuisance is not None
        nuisance, observed = training.nuisance, ~np.isnan(training.values)
        span = np.array([nuisance.min(axis=0), nuisance.mean(axis=0), nuisance.max(axis=0)])
        ranges = np.where(span[2] > span[0], span[2] - span[0], np.inf)
        design = np.column_stack([np.ones(len(nuisance)), (nuisance - span[1]) / ranges])
        means = np.nansum(training.values, axis=0) / np.maximum(observed.sum(axis=0), 1)
        centred = np.where(observed, training.values - means, 0)
        # Each feature has its own normal equations, over the rows that have it.
        width = design.shape[1]
        products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
        grams = (observed.T @ products).reshape(-1, width, width) + _RIDGE * np.eye(width)
        shrunk = np.linalg.solve(grams, (centred.T @ design)[..., None])
        # A second pass takes the ridge's shrinkage out, or a classifier would find what it leaves.
        fits = (shrunk + np.linalg.solve(grams, _RIDGE * shrunk))[..., 0].T
        left = ((centred - design @ fits * observed) ** 2).sum(axis=0)
        # Scaling would blow the rounding error of such a feature up into the confound again.
        explained = left < _ALL_EXPLAINED * (centred**2).sum(axis=0)
        return {"slopes": fits[1:] / ranges[:, None], "span": span, "explained": explained}

    def apply(self, state: State, block: Block) -> Block:
        assert block.nuisance is not None
        low, mean, high = state["span"]
        adjusted = block.values - (block.nuisance.clip(low, high) - mean) @ state["slopes"]
        return replace(block, values=np.where(state["explained"], 0 * adjusted, adjusted))
