"""A feature that is the diagnosis, under any name or coding, would give a perfect score."""

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.errors import UserError, listing
from neurofuse.io.cells import spelling_key


def refuse_label_columns(block: Block, labels: Array, label_column: str) -> None:
    """`labels` has one for each row of the block, and is empty where unknown."""
    names, counts = np.unique(labels[labels != ""], return_counts=True)
    columns = [spelling_key(feature.partition("=")[0]) for feature in block.features.tolist()]
    leaking = np.array(columns) == spelling_key(label_column)
    # With fewer people, a true feature could follow the label by chance.
    if np.count_nonzero(counts >= 10) >= 2:
        groups = [block.values[labels == name] for name in names]
        lows, highs = (np.array([end.reduce(g) for g in groups]) for end in (np.fmin, np.fmax))
        seen = np.array([(~np.isnan(group)).sum(axis=0) for group in groups])
        set_by_label = ~(lows < highs).any(axis=0) & (np.count_nonzero(seen >= 5, axis=0) >= 2)
        leaking |= set_by_label & (np.fmin.reduce(lows) < np.fmax.reduce(highs))
    if leaking.any():
        raise UserError(
            f"the column {listing(block.features[leaking])} is the label, or a copy of it. "
            "Leave it out with `drop`, or list the features under `columns`."
        )
