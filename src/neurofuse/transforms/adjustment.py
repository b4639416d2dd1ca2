"""Removing confounds, and nuisances that extraction measured, such as head or network size."""

from dataclasses import replace
from typing import ClassVar

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.transforms.base import State, Step
from neurofuse.transforms.regression import (
    column_means,
    deviations,
    least_squares,
    lifted,
    ranges_of,
    span_of,
)

_ALL_EXPLAINED = 1e-12


class Adjustment(Step):
    """Subtracts each feature's linear dependence on the Block's `nuisance`, and on its `sites`."""

    corrects: ClassVar[bool] = True

    bounded: int = 0
    """So many leading columns are cut to the training range, as one odd row may set a slope."""
    on_controls: bool = False
    sites_only: bool = False

    @property
    def sees_controls_only(self) -> bool:
        return self.on_controls

    def fit(self, training: Block) -> State:
        known = {} if training.sites is None else {"sites": np.unique(training.sites)}
        nuisance = self._nuisance(training, known)
        span = span_of(nuisance)
        ranges = ranges_of(span)
        design = np.column_stack([np.ones(len(nuisance)), deviations(nuisance, span) / ranges])
        centred = training.values - column_means(training.values)
        fits = least_squares(design, centred)
        # Scaling would blow the rounding error of such a feature up into the confound again.
        left = np.nansum((centred - design @ fits) ** 2, axis=0)
        explained = left < _ALL_EXPLAINED * np.nansum(centred**2, axis=0)
        slopes, span = fits[1:] / ranges[:, None], lifted(span, self.bounded)
        return known | {"slopes": slopes, "span": span, "explained": explained}

    def apply(self, state: State, block: Block) -> Block:
        shifts = deviations(self._nuisance(block, state), state["span"]) @ state["slopes"]
        adjusted = block.values - shifts
        return replace(block, values=np.where(state["explained"], 0 * adjusted, adjusted))

    def _nuisance(self, block: Block, state: State) -> Array:
        columns = [] if block.nuisance is None or self.sites_only else [block.nuisance]
        if block.sites is not None:
            at_site = block.sites[:, None] == state["sites"]
            columns.append(np.where(at_site.any(axis=1, keepdims=True), at_site, np.nan))
        return np.hstack(columns)
