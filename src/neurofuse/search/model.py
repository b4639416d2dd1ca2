"""A fitted model. Every reported score comes from `Model.score`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neurofuse.classification.base import Classifier, Fit, Matrices
from neurofuse.data import Array, Block
from neurofuse.selection.base import Selection
from neurofuse.settings import Point
from neurofuse.transforms.base import FittedSteps


def selected_blocks(blocks: Mapping[str, Block], multipliers: Array) -> dict[str, Block]:
    """Each modality's kept columns, times their multipliers."""
    chosen, start = {}, 0
    for modality, block in blocks.items():
        own = multipliers[start : start + len(block.features)]
        kept = np.flatnonzero(own)
        chosen[modality] = Block(block.values[:, kept] * own[kept], block.features[kept])
        start += len(own)
    return chosen


def selected(blocks: Mapping[str, Block], multipliers: Array) -> Matrices:
    return {name: block.values for name, block in selected_blocks(blocks, multipliers).items()}


def flat_point(selector: Point, classifier: Point, modalities: Sequence[str]) -> Point:
    """Both points as one. Kernel weights go by modality, and a shared name gets a prefix."""
    point = selector | {f"classifier_{k}" if k in selector else k: v for k, v in classifier.items()}
    betas = zip(modalities, point.pop("beta", ()), strict=False)
    return point | {f"beta_{modality}": beta for modality, beta in betas}


@dataclass(frozen=True)
class Member:
    """What scores one target."""

    selector_point: Point
    selection: Selection
    classifier_point: Point
    fit: Fit
    size: float = 1
    """What the scores are divided by, so that several classes' can be compared."""

    @property
    def coefficients(self) -> Array:
        """The score's slope along each scaled feature, or NaN where it is not linear."""
        multipliers = self.selection.multipliers
        slopes = np.zeros(len(multipliers))
        slopes[multipliers != 0] = (
            np.nan if self.fit.coefficients is None else self.fit.coefficients
        )
        return slopes * multipliers / self.size


@dataclass(frozen=True)
class Model:
    modalities: Sequence[str]
    steps: FittedSteps
    classifier: Classifier
    members: Sequence[Member]

    def score(self, blocks: Mapping[str, Block]) -> Array:
        """A row of scores per target, from features in their physical units."""
        scaled = self.steps.apply({modality: blocks[modality] for modality in self.modalities})
        return np.array(
            [
                self.classifier.score(member.fit, selected(scaled, member.selection.multipliers))
                / member.size
                for member in self.members
            ]
        )
