"""How far the folds agree on which features to keep."""

import numpy as np

from neurofuse.data import Array


def stability(frequencies: Array, folds: int) -> float:
    """Nogueira, Sechidis and Brown's (2018) index: 1 for the same set always, 0 for random sets.

    `frequencies` holds each feature's share of the folds. NaN if there was nothing to agree on.
    """
    kept = float(np.mean(frequencies))
    if folds < 2 or not 0 < kept < 1:
        return np.nan
    spread = float(np.mean(frequencies * (1 - frequencies))) * folds / (folds - 1)
    return 1 - spread / (kept * (1 - kept))
