"""What a feature does by itself, to read beside the weight that a model gave it."""

import numpy as np

from neurofuse.data import Array, Block

QUANTILES = {"p5": 0.05, "q1": 0.25, "median": 0.5, "q3": 0.75, "p95": 0.95}


def hedges_g(values: Array, positive: Array) -> Array:
    """Per column: positive rows minus the rest, over their pooled SD. Gaps are left out."""
    first, second = (_varying(values)[rows] for rows in (positive, ~positive))
    freedom = np.ma.masked_less(first.count(axis=0) + second.count(axis=0) - 2, 2)
    squares = (first.anom(axis=0) ** 2).sum(axis=0) + (second.anom(axis=0) ** 2).sum(axis=0)
    g = (first.mean(axis=0) - second.mean(axis=0)) / np.ma.sqrt(squares / freedom)
    return np.ma.filled(g * (1 - 3 / (4 * freedom - 1)), np.nan)


def activation_pattern(values: Array, scores: Array) -> Array:
    """Haufe et al. 2014, on standardised features and scores: their correlation, per column."""
    x = _varying(values).anom(axis=0)
    s = np.ma.array(np.broadcast_to(scores[:, None], x.shape), mask=x.mask).anom(axis=0)
    sizes = np.ma.sqrt((x**2).sum(axis=0) * (s**2).sum(axis=0))
    return np.ma.filled((x * s).sum(axis=0) / np.ma.masked_less(sizes, 1e-300), np.nan)


def _varying(values: Array) -> np.ma.MaskedArray:
    """Less gaps and constant columns, whose rounding errors would pass for spread."""
    known = np.ma.masked_invalid(values)
    constant = np.ma.filled(known.max(axis=0) == known.min(axis=0), True)
    return np.ma.array(values, mask=np.isnan(values) | constant)


def distribution(block: Block, column: int, rows: Array) -> dict[str, float]:
    values = block.values[rows, column]
    if not len(values := values[~np.isnan(values)]):
        return {"n": 0}
    quantiles = dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())), strict=True))
    sd = values.std(ddof=1) if len(values) > 1 else np.nan
    return {"n": len(values), "mean": values.mean(), "sd": sd, **quantiles}
