"""No selection."""

import numpy as np

from neurofuse.data import Array
from neurofuse.selection.base import Selection, Training, TwoClassSelector


class KeepAll(TwoClassSelector):
    def select_for(self, training: Training, y: Array) -> list[Selection]:
        width = sum(x.shape[1] for x in training.designs)
        return [Selection(np.full(width, np.nan), np.ones(width, bool))]
