"""ComBat (Johnson et al. 2007; Fortin et al. 2018), with parametric priors and no diagnosis."""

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

_FEWEST_ROWS = 3
# A prior is learned from the spread over features. Without one, a site's scale is left alone.
_FEWEST_FEATURES = 3
_CONSTANT = 1e-12
_ROUNDING = 1e-9
_MOST_ROUNDS = 200
_TOLERANCE = 1e-8


class ComBat(Step):
    """Evens out each site's mean and spread, and keeps the effects of the Block's `nuisance`.

    A row from a site that training did not have is left as it is.
    """

    corrects: ClassVar[bool] = True

    bounded: int = 0
    """As for an Adjustment."""

    def fit(self, training: Block) -> State:
        assert training.sites is not None
        sites, site_of = np.unique(training.sites, return_inverse=True)
        at_site, span = np.eye(len(sites))[site_of], span_of(_kept(training))
        ranges = ranges_of(span)
        design = np.hstack([at_site, deviations(_kept(training), span) / ranges])
        centre = column_means(training.values)
        fits = least_squares(design, training.values - centre)
        spread = np.sqrt(column_means((training.values - centre - design @ fits) ** 2))
        counts = at_site.T @ ~np.isnan(training.values)
        state = {
            "sites": sites,
            "span": lifted(span, self.bounded),
            "mean": centre + (counts * fits[: len(sites)]).sum(0) / np.maximum(counts.sum(0), 1),
            "slopes": fits[len(sites) :] / ranges[:, None],
        }
        size = np.sqrt(column_means(training.values**2))
        standard = (training.values - _expected(state, training)) / np.where(spread > 0, spread, 1)
        shifts, scales = np.zeros(counts.shape), np.ones(counts.shape)
        for site, rows in enumerate(counts):
            usable = (rows >= _FEWEST_ROWS) & (spread > _ROUNDING * size)
            if np.count_nonzero(usable) >= _FEWEST_FEATURES:
                shift, variance = _posterior(standard[site_of == site][:, usable])
                shifts[site, usable], scales[site, usable] = shift * spread[usable], variance**0.5
        return state | {"shifts": shifts, "scales": scales}

    def apply(self, state: State, block: Block) -> Block:
        assert block.sites is not None
        at_site, expected = block.sites[:, None] == state["sites"], _expected(state, block)
        site_of, seen = at_site.argmax(axis=1), at_site.any(axis=1, keepdims=True)
        evened = (block.values - expected - state["shifts"][site_of]) / state["scales"][site_of]
        return replace(block, values=np.where(seen, evened + expected, block.values))


def _kept(block: Block) -> Array:
    return np.empty((len(block.values), 0)) if block.nuisance is None else block.nuisance


def _expected(state: State, block: Block) -> Array:
    return state["mean"] + deviations(_kept(block), state["span"]) @ state["slopes"]


def _posterior(standard: Array) -> tuple[Array, Array]:
    """One site's mean and variance of each standardised feature, shrunk towards the features'."""
    n, mean = np.count_nonzero(~np.isnan(standard), axis=0), column_means(standard)
    squares = np.nansum((standard - mean) ** 2, axis=0)
    variance = squares / (n - 1)
    tau2, typical = mean.var(ddof=1), variance.mean()
    if typical < _CONSTANT:
        return mean, np.ones(len(mean))
    # The inverse gamma prior with the variances' own first two moments.
    shape = 2 + typical**2 / max(variance.var(ddof=1), _CONSTANT)
    rate, variance = typical * (shape - 1), np.maximum(variance, _CONSTANT)
    for _ in range(_MOST_ROUNDS):
        shift = (tau2 * n * mean + variance * mean.mean()) / (tau2 * n + variance)
        before = variance
        variance = ((squares + n * (mean - shift) ** 2) / 2 + rate) / (n / 2 + shape - 1)
        if np.abs(variance / before - 1).max() < _TOLERANCE:
            break
    return shift, variance
