"""A two-class problem with unequal classes, as training Examples and test rows."""

import numpy as np

from neurofuse.classification.base import Examples
from tests.studies import simulate, training_of


def problem(seed=0, widths=(30, 3), shift=1.0):
    training = training_of(simulate(seed, sizes=(45, 25), widths=widths, planted=2, shift=shift))
    x, y = {m: block.values for m, block in training.blocks.items()}, training.targets[0]
    names = {m: block.features for m, block in training.blocks.items()}
    train, test = (
        {m: values[rows] for m, values in x.items()} for rows in (slice(50), slice(50, 70))
    )
    return Examples(train, y[:50], np.arange(50), 0, names), test
