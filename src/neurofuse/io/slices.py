"""Which way a scan's slices were acquired, as BIDS's SliceEncodingDirection spells it."""

import numpy as np

from neurofuse.data import Array

DIRECTIONS = ("i", "j", "k", "i-", "j-", "k-")


def slice_axis(direction: str) -> int:
    return "ijk".index(direction[0])


def along_slices(times: Array, direction: str) -> Array:
    """SliceTiming in the order of storage, shaped to broadcast over a volume."""
    shape = np.where(np.arange(3) == slice_axis(direction), -1, 1)
    return (times[::-1] if direction.endswith("-") else times).reshape(shape)
