"""Signs in a task's data that its figures may be inflated. They warn, and change no number."""

from collections.abc import Iterator

import numpy as np

from neurofuse.data import Array, Block, Dataset
from neurofuse.errors import listing
from neurofuse.transforms.scaling import Scaling

# With fewer features, strangers can be close by chance.
_FEWEST_FEATURES = 20
_LOOK_ALIKE_DISTANCE = 0.2
"""As a share of the median distance between two rows."""
_ROWS_AT_ONCE = 1000
_UNEQUAL_GAPS_P = 0.001


def pitfalls(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each one's modality and description."""
    for modality, block in dataset.blocks.items():
        if block.values.dtype.kind != "f":
            continue
        if pairs := [
            " and ".join(dataset.ids[list(p)]) for p in _look_alikes(block, dataset.persons)
        ]:
            yield (
                modality,
                (
                    f"These look like scans of one person: {listing(pairs, 3)}. If so, the "
                    "figures are inflated until participants.person names a column that joins them."
                ),
            )
        if means := _unequal_gaps(np.isnan(block.values).sum(axis=1), dataset):
            yield (
                modality,
                (
                    f"The classes differ in how many features are missing ({means} per person), "
                    "so the figures may reflect data quality."
                ),
            )


def _look_alikes(block: Block, persons: Array) -> list[tuple[int, int]]:
    """Each row that has one, with its nearest look-alike among the later rows."""
    state = Scaling().fit(block)
    if np.count_nonzero(state["scale"]) < _FEWEST_FEATURES:
        return []
    x = Scaling().apply(state, block).values.astype(np.float32)
    squares, limit = (x * x).sum(axis=1), None
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(x), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(x)))
        distances = squares[rows, None] + squares - 2 * x[rows] @ x.T
        limit = limit or _LOOK_ALIKE_DISTANCE**2 * np.median(distances)
        distances[(persons[rows, None] == persons) | (rows[:, None] >= np.arange(len(x)))] = np.inf
        close = distances.min(axis=1) < limit
        pairs += zip(rows[close].tolist(), distances.argmin(axis=1)[close].tolist(), strict=True)
    return pairs


def _unequal_gaps(gaps: Array, dataset: Dataset) -> str:
    if gaps.min() == gaps.max():
        return ""
    from scipy.stats import kruskal

    groups = [gaps[dataset.labels == index] for index in range(len(dataset.classes))]
    if kruskal(*groups).pvalue >= _UNEQUAL_GAPS_P:
        return ""
    return listing(
        f"{g.mean():.1f} in {name}" for name, g in zip(dataset.classes, groups, strict=True)
    )
