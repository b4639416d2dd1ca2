"""Signs in a task's data that its figures may be inflated. They warn, and change no number."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from neurofuse.data import ABSENCE, COVARIATES, QC_COLUMNS, Array, Block, Dataset
from neurofuse.errors import listing
from neurofuse.evaluation.outliers import copies
from neurofuse.io.artifacts import Record
from neurofuse.transforms.scaling import Scaling

# With fewer features, strangers can be close by chance.
_FEWEST_FEATURES = 20
_LOOK_ALIKE_DISTANCE = 0.2
"""As a share of the median distance between two rows."""
_ROWS_AT_ONCE = 1000
_UNEQUAL_GAPS_P = 0.001
_UNEQUAL_SHARES = 0.1


def pitfalls(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Each one's modality and description."""
    for modality, block in dataset.blocks.items():
        if modality == COVARIATES:
            yield from ((modality, text) for text in _covariate_gaps(block))
        if modality in (ABSENCE, COVARIATES):
            continue
        own = dataset if block.absent is None else dataset.only([modality]).rows(~block.absent)
        block = own.blocks[modality]
        if pairs := [" and ".join(own.ids[list(p)]) for p in _look_alikes(block, own.persons)]:
            yield (
                modality,
                (
                    f"These look like scans of one person: {listing(pairs, 3)}. If so, the "
                    "figures are inflated until participants.person names a column that joins them."
                ),
            )
        measured = block.values.dtype.kind == "f"
        if measured and (means := _unequal_gaps(np.isnan(block.values).sum(axis=1), own)):
            yield (
                modality,
                (
                    f"The classes differ in how many features are missing ({means} per person), "
                    "so the figures may reflect data quality."
                ),
            )


def without_ids(warning: str) -> str:
    """No other warning names a participant."""
    return re.sub(r"These (look like scans of one person): .*\. If so", r"Some \1. If so", warning)


def one_class_sites(sites: Sequence[str], classes: Sequence[str]) -> Iterator[str]:
    held: dict[str, set[str]] = {}
    for site, name in zip(sites, classes, strict=True):
        held.setdefault(site, set()).add(name)
    alone = [f"{site} ({min(own)})" for site, own in sorted(held.items()) if site and len(own) == 1]
    if alone:
        yield f"A site holds one class only: {listing(alone)}. Its scanner could pass for disease."


def mixed_treatments(qc: Sequence[Record], class_of: Mapping[str, str]) -> Iterator[str]:
    """Text among the quality figures says how a scan was treated, such as its route."""
    rows = [row for row in qc if row["participant_id"] in class_of and row["status"] == "ok"]
    classes = sorted({class_of[row["participant_id"]] for row in rows})
    for column in list(qc[0])[len(QC_COLUMNS) :]:
        levels = sorted({row[column] for row in rows})
        if len(levels) < 2 or not all(level[:1].isalpha() and level != "inf" for level in levels):
            continue
        counts = Counter((class_of[row["participant_id"]], row[column]) for row in rows)
        table = np.array([[counts[name, level] for level in levels] for name in classes])
        by_class = "; ".join(
            f"{name}: " + ", ".join(f"{n} {level}" for n, level in zip(row, levels, strict=True))
            for name, row in zip(classes, table, strict=True)
        )
        gap = np.ptp(table / table.sum(axis=1, keepdims=True), axis=0).max()
        if gap >= _UNEQUAL_SHARES:
            yield f"{column} differs by diagnosis ({by_class}), and could pass for disease."
        else:
            yield f"{column} is mixed, about equally in each class ({by_class})."


def _covariate_gaps(block: Block) -> Iterator[str]:
    counts = zip(block.features.tolist(), np.isnan(block.values).sum(axis=0), strict=True)
    if gaps := {name.partition("=")[0]: count for name, count in counts if count}:
        lacking = listing(f"{count} lack {name}" for name, count in gaps.items())
        yield (
            f"Of {len(block.values)}, {lacking}. They count as average, so the baseline "
            "understates what the covariates predict. Fill them in, or leave them out."
        )


def _look_alikes(block: Block, persons: Array) -> list[tuple[int, int]]:
    """Each row that has one, with its nearest look-alike among the later rows."""
    state = Scaling().fit(block) if block.values.dtype.kind == "f" else None
    if state is None or np.count_nonzero(state["scale"]) < _FEWEST_FEATURES:
        exact = (pair for rows in copies(block) for pair in pairwise(rows))
        return [(first, second) for first, second in exact if persons[first] != persons[second]]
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
    if gaps.min() == gaps.max() or len(set(dataset.labels)) < len(dataset.classes):
        return ""
    from scipy.stats import kruskal

    groups = [gaps[dataset.labels == index] for index in range(len(dataset.classes))]
    if kruskal(*groups).pvalue >= _UNEQUAL_GAPS_P:
        return ""
    return listing(
        f"{g.mean():.1f} in {name}" for name, g in zip(dataset.classes, groups, strict=True)
    )
