"""Sliding-window Pearson networks and their betweenness."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neurofuse.data import Array

Windows = Array | list[Array]
"""Each is region by time."""

LEAST_WINDOW_KEPT = 0.75
# Correlations this close are tied, and this small are zero, whichever BLAS rounded them.
_ROUNDING = 1e-12


def sliding_windows(series: Array, window: int, step: int) -> Array:
    """A window by region by time view of time by region signals."""
    return sliding_window_view(series, window, axis=0)[::step]


def uncensored_windows(series: Array, censored: Array, window: int, step: int) -> list[Array]:
    """Each window less its censored volumes, so that it still spans the same time."""
    signals, masks = sliding_windows(series, window, step), sliding_windows(~censored, window, step)
    pairs = zip(signals, masks, strict=True)
    return [signal[:, kept] for signal, kept in pairs if kept.mean() >= LEAST_WINDOW_KEPT]


def live_regions(windows: Windows) -> Array:
    """Which regions have a correlation in every window: no gap, and never constant."""
    high, low = (np.array([end(w, axis=1) for w in windows]) for end in (np.max, np.min))
    return (np.isfinite(high) & np.isfinite(low) & (high > low)).all(axis=0)


def dynamic_betweenness(windows: Windows, densities: Sequence[float], weighted: bool) -> Array:
    """Betweenness averaged over windows, then over ascending densities.

    Regions that are not live are NaN, and the networks are built without them.
    """
    live = live_regions(windows)
    pairs = np.triu_indices(live.sum(), k=1)
    total = np.zeros((len(densities), live.sum()))
    for window in windows:
        signals = window[live] - window[live].mean(axis=1, keepdims=True)
        signals /= np.linalg.norm(signals, axis=1, keepdims=True)
        total += betweenness_by_density(signals @ signals.T, pairs, densities, weighted)
    curve = total / len(windows)
    values = np.full(len(live), np.nan)
    span = densities[-1] - densities[0]
    values[live] = np.trapezoid(curve, densities, axis=0) / span if span else curve[0]
    return values


def betweenness_by_density(
    correlations: Array, pairs: tuple[Array, ...], densities: Sequence[float], weighted: bool
) -> Array:
    """Density by region betweenness of one network, whose possible edges are `pairs`."""
    strengths = correlations[pairs]
    strongest = np.argsort(-strengths)
    strengths = strengths[strongest]
    sizes = _edge_counts(strengths, densities)
    first, second = (ends[strongest[: sizes[-1]]] for ends in pairs)
    if weighted:
        from neurofuse.features.networks.weighted import weighted_betweenness

        lengths = 1 / strengths[: sizes[-1]]
        return weighted_betweenness(len(correlations), first, second, lengths, sizes)
    from neurofuse.features.networks.binary import binary_betweenness

    return binary_betweenness(len(correlations), first, second, sizes)


def _edge_counts(descending: Array, densities: Sequence[float]) -> Array:
    """How many edges each density keeps: its share rounded up, with ties, all positive."""
    # 0.55 * 780 is 429.00000000000006 in floats, which must not become 430.
    shares = np.ceil(np.multiply(densities, len(descending)) * (1 - _ROUNDING)).astype(int)
    weakest = np.maximum(descending[shares - 1] - _ROUNDING, _ROUNDING)
    return np.searchsorted(-descending, -weakest)
