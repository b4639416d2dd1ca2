"""Uncertainty of a figure that is averaged over folds whose training sets overlap."""

from math import sqrt

import numpy as np

from neurofuse.data import Array


def corrected_variance(per_fold: Array, folds: int) -> float:
    """The variance of the mean (Nadeau and Bengio 2003). Repeats barely shrink it."""
    return float(np.var(per_fold, ddof=1)) * (1 / len(per_fold) + 1 / (folds - 1))


def interval(per_fold: Array, folds: int, people: int) -> tuple[float, float]:
    """A 95% Wilson interval for a figure between 0 and 1.

    The sample size is the one that would give the corrected variance, but at most `people`,
    so that folds which happen to agree do not make the interval collapse.
    """
    from scipy.special import stdtrit

    mean, variance = float(np.mean(per_fold)), corrected_variance(per_fold, folds)
    n = min(people, mean * (1 - mean) / variance) if variance > 0 else people
    z = float(stdtrit(people - 1, 0.975))
    centre = mean + z * z / (2 * n)
    spread = z * sqrt(mean * (1 - mean) / n + z * z / (4 * n * n))
    low, high = ((centre + sign * spread) / (1 + z * z / n) for sign in (-1, 1))
    return min(max(low, 0.0), mean), max(min(high, 1.0), mean)
