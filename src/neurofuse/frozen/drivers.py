"""The features behind a score: by how much it would fall if each were at its training mean."""

from collections.abc import Mapping

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.search.model import Model

_SHOWN = 5
# A model that is not linear is scored again for each feature, so only the most unusual are tried.
_MOST_TRIED = 500


def contributions(model: Model, scaled: Mapping[str, Block], targets: Array) -> Array:
    """By row and scaled feature, towards the score of that row's target."""
    values = np.hstack([block.values for block in scaled.values()])
    slopes = model.coefficients[targets]
    effects = np.nan_to_num(slopes) * values
    edges = np.cumsum([len(block.features) for block in scaled.values()])[:-1]
    for row, target in enumerate(targets):
        if not len(tried := np.flatnonzero(np.isnan(slopes[row]) & (values[row] != 0))):
            continue
        tried = tried[np.argsort(-np.abs(values[row, tried]), kind="stable")[:_MOST_TRIED]]
        copies = np.tile(values[row], (len(tried) + 1, 1))
        copies[np.arange(len(tried)), tried] = 0
        parts = zip(scaled.items(), np.split(copies, edges, axis=1), strict=True)
        altered = {modality: Block(x, block.features) for (modality, block), x in parts}
        scores = np.sum([member.score(altered) for member in model.members[target]], axis=0)
        effects[row, tried] = scores[-1] - scores[:-1]
    return effects


def drivers(model: Model, blocks: Mapping[str, Block], targets: Array) -> list[str]:
    """Per row, the largest contributions as text."""
    scaled = model.steps.apply({modality: blocks[modality] for modality in model.modalities})
    names = [f"{m}:{name}" for m, block in scaled.items() for name in block.features.tolist()]
    return [
        "; ".join(f"{names[j]} ({row[j]:+.3g})" for j in _largest(row))
        for row in contributions(model, scaled, targets)
    ]


def _largest(effects: Array) -> Array:
    """Those that differ by rounding alone keep their order, and zeros are left out."""
    sizes = np.abs(effects).round(12)
    least = np.sort(sizes)[-_SHOWN:].min(initial=np.inf)
    leading = np.flatnonzero((sizes >= least) & (sizes > 0))
    return leading[np.argsort(-sizes[leading], kind="stable")[:_SHOWN]]
