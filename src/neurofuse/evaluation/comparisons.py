"""Paired differences between analyses that were tested on the same folds."""

from collections.abc import Sequence
from math import sqrt

import numpy as np

from neurofuse.data import Array
from neurofuse.evaluation.intervals import Estimate

ALPHA = 0.05
"""A p below this is worded as a difference."""


def paired_difference(first: Estimate, second: Estimate) -> dict[str, float]:
    """First minus second, on the same rows, by a t-test over persons.

    What a figure lacks of its floor may be bias, and so is no evidence of a difference.
    """
    from scipy.special import stdtr, stdtrit

    difference = first.value - second.value
    error = sqrt(first.sample.variance(first.influence - second.influence))
    if error < 1e-12:  # People who all agree give no estimate of the error.
        return {"difference": difference, "ci_low": np.nan, "ci_high": np.nan, "p": np.nan}
    floored = max(first.value, first.floor) - max(second.value, second.floor)
    least, most = sorted([difference, floored])
    reach = float(stdtrit(first.freedom, 0.975)) * error
    p = 2 * float(stdtr(first.freedom, -max(least, -most, 0) / error))
    low, high = max(least - reach, -1), min(most + reach, 1)
    return {"difference": difference, "ci_low": low, "ci_high": high, "p": p}


def holm(p_values: Sequence[float]) -> Array:
    """Adjusted for all of them being tested. A NaN stays, and counts as a test."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
