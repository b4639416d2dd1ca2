"""A feature that is the diagnosis, under any name or coding, would give a perfect score."""

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.errors import UserError, listing
from neurofuse.io.cells import spelling_key

# With fewer people to each value, a true feature could follow the label by chance.
_MOST_CODES, _PEOPLE_PER_CODE, _FEWEST_PER_CLASS = 8, 6, 3


def refuse_label_columns(block: Block, classes: Array, label_column: str) -> None:
    """`classes` has one for each row of the block."""
    columns = [spelling_key(feature.partition("=")[0]) for feature in block.features.tolist()]
    leaking = np.array(columns) == spelling_key(label_column)
    codes = 1 + np.count_nonzero(np.diff(np.sort(block.values, axis=0), axis=0) > 0, axis=0)
    for column in np.flatnonzero((codes > 1) & (codes <= _MOST_CODES)):
        known = ~np.isnan(block.values[:, column])
        values, own = block.values[known, column], classes[known]
        large = np.count_nonzero(np.unique(own, return_counts=True)[1] >= _FEWEST_PER_CLASS)
        if large >= 2 and len(values) >= _PEOPLE_PER_CODE * codes[column]:
            pairs = len(set(zip(values.tolist(), own.tolist(), strict=True)))
            # Each code has one class, or each class one code.
            leaking[column] |= pairs in (codes[column], len(set(own.tolist())))
    if leaking.any():
        raise UserError(
            f"the column {listing(block.features[leaking])} is the label, or a copy of it. "
            "Leave it out with `drop`, or list the features under `columns`."
        )
