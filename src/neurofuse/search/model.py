"""A fitted model. Every reported score comes from `Model.score`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier, Fit, Matrices
from neurofuse.data import Array, Block
from neurofuse.search.calibration import Calibration
from neurofuse.selection.base import Selection
from neurofuse.settings import Point
from neurofuse.transforms import STEPS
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
    """One fitted classifier, on its own selection of features."""

    classifier: Classifier
    selection: Selection
    fit: Fit
    weight: float = 1
    offset: float = 0
    """It adds weight * score + offset to its target's score."""

    def score(self, scaled: Mapping[str, Block]) -> Array:
        x = selected(scaled, self.selection.multipliers)
        return self.weight * self.classifier.score(self.fit, x) + self.offset

    @property
    def coefficients(self) -> Array:
        """The score's slope along each scaled feature, or NaN where it is not linear."""
        multipliers = self.selection.multipliers
        slopes = np.zeros(len(multipliers))
        slopes[multipliers != 0] = (
            np.nan if self.fit.coefficients is None else self.fit.coefficients
        )
        return slopes * multipliers * self.weight


@dataclass(frozen=True)
class Model:
    modalities: Sequence[str]
    steps: FittedSteps
    members: Sequence[Sequence[Member]]
    """By target."""
    calibration: Calibration
    threshold: float = 0
    """What is taken from the members' sum, so that 0 divides the classes."""

    def score(self, blocks: Mapping[str, Block]) -> Array:
        """A row of scores per target, from features in their physical units."""
        scaled = self.steps.apply({modality: blocks[modality] for modality in self.modalities})
        sums = [sum(member.score(scaled) for member in own) for own in self.members]
        return np.array(sums) - self.threshold

    def probability(self, scores: Array) -> Array:
        """By target and row: of the positive class, or of each of several."""
        return self.calibration.probability(scores + self.threshold)

    @property
    def coefficients(self) -> Array:
        """By target and surviving feature, as `Member.coefficients`."""
        return np.array([sum(member.coefficients for member in own) for own in self.members])

    @property
    def holds_rows(self) -> bool:
        """Whether some training rows' features can be read from it."""
        return any(m.classifier.holds_rows(m.fit) for own in self.members for m in own)

    def dump(self) -> dict[str, Any]:
        """What scoring needs, for `write_tree`. Frozen models store this, so it is a format."""
        steps = {
            modality: [
                {"step": STEPS.dump(step), "state": state}
                for step, state in zip(
                    self.steps.chains[modality], self.steps.states[modality], strict=True
                )
            ]
            for modality in self.modalities
        }
        return {
            "steps": steps,
            "members": [[_dumped(member) for member in own] for own in self.members],
            "calibration": vars(self.calibration),
            "threshold": self.threshold,
        }


def load_model(tree: Mapping[str, Any]) -> Model:
    chains = {m: [STEPS.load(each["step"]) for each in own] for m, own in tree["steps"].items()}
    states = {m: [each["state"] for each in own] for m, own in tree["steps"].items()}
    return Model(
        list(chains),
        FittedSteps(chains, states),
        [[_loaded(member) for member in own] for own in tree["members"]],
        Calibration(**tree["calibration"]),
        tree["threshold"],
    )


def _dumped(member: Member) -> dict[str, Any]:
    (name,) = CLASSIFIERS.dump(member.classifier)  # Its settings matter only to fitting.
    return {
        "classifier": name,
        "multipliers": member.selection.multipliers,
        "state": member.fit.state,
        "coefficients": member.fit.coefficients,
        "weight": member.weight,
        "offset": member.offset,
    }


def _loaded(tree: Mapping[str, Any]) -> Member:
    multipliers = tree["multipliers"]
    return Member(
        CLASSIFIERS.load({tree["classifier"]: {}}),
        Selection(np.full(len(multipliers), np.nan), multipliers),
        Fit(tree["state"], tree["coefficients"]),
        tree["weight"],
        tree["offset"],
    )
