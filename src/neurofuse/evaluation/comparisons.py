"""Paired differences between analyses that were tested on the same folds."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from neurofuse.data import Array
from neurofuse.evaluation.intervals import corrected_variance


def paired_difference(first: Array, second: Array, folds: int) -> dict[str, float]:
    """First minus second, by the corrected resampled t-test (Bouckaert and Frank 2004).

    The degrees of freedom are those of one repeat, since further repeats bring no new people.
    """
    from scipy.special import stdtr, stdtrit

    differences = first - second
    mean, error = float(differences.mean()), sqrt(corrected_variance(differences, folds))
    if error < 1e-12:  # Folds that all agree give no estimate of the error.
        return {"difference": mean, "ci_low": np.nan, "ci_high": np.nan, "p": np.nan}
    reach = float(stdtrit(folds - 1, 0.975)) * error
    p = 2 * float(stdtr(folds - 1, -abs(mean) / error))
    return {"difference": mean, "ci_low": mean - reach, "ci_high": mean + reach, "p": p}


def holm(p_values: Sequence[float]) -> Array:
    """Adjusted for all of them being tested. A NaN stays, and counts as a test."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
