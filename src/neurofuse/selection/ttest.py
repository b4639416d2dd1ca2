"""Keep the features whose classes differ: pooled variance, two-sided, uncorrected."""

from typing import Annotated

import numpy as np
from pydantic import Field

from neurofuse.data import Array
from neurofuse.selection.base import Selection, Training, TwoClassSelector, keeping
from neurofuse.settings import Axis


class TTest(TwoClassSelector):
    p: Axis[Annotated[float, Field(gt=0, le=1)]] = (0.05,)
    """Keep the features whose two-sided, uncorrected p is below this."""

    def select_for(self, training: Training, y: Array) -> list[Selection]:
        from scipy.special import stdtr

        x = np.hstack(training.designs)
        positive, negative, df = x[y > 0], x[y < 0], len(y) - 2
        squares = len(positive) * positive.var(axis=0) + len(negative) * negative.var(axis=0)
        error = np.sqrt(squares / max(df, 1) * (1 / len(positive) + 1 / len(negative)))
        t = (positive.mean(axis=0) - negative.mean(axis=0)) / np.maximum(error, 1e-12)
        p_values = 2 * stdtr(df, -np.abs(t))
        return [keeping(p_values < p, t, np.abs(t)) for p in self.p]
