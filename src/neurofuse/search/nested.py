"""One outer split, stage by stage. The workflow stores what passes between these functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.base import Classifier
from neurofuse.data import Array, Dataset
from neurofuse.metrics import Criterion, typical_size
from neurofuse.search.choice import Choice, Fold, choose
from neurofuse.search.model import Member, Model
from neurofuse.selection import SELECTORS
from neurofuse.selection.base import Selection, Selector, Training
from neurofuse.splits import Split
from neurofuse.transforms.base import Chains, FittedSteps, fit_steps


@dataclass(frozen=True)
class Method:
    selector: Selector
    classifier: Classifier
    criterion: Criterion = "correlation"

    @property
    def plugins(self) -> list[object]:
        return [self.selector, self.classifier]

    def dump(self) -> dict[str, Any]:
        """As JSON, which `load_method` reads."""
        parts = SELECTORS.dump(self.selector), CLASSIFIERS.dump(self.classifier), self.criterion
        return dict(zip(("selector", "classifier", "criterion"), parts, strict=True))


def load_method(dumped: Mapping[str, Any]) -> Method:
    plugins = SELECTORS.load(dumped["selector"]), CLASSIFIERS.load(dumped["classifier"])
    return Method(*plugins, dumped["criterion"])


@dataclass(frozen=True)
class NestedSelection:
    outer: Sequence[Sequence[Selection]]
    """By target and grid point."""
    inner: Sequence[Array]
    """Each inner split's multipliers, by target, grid point and feature."""


def scale(chains: Chains, dataset: Dataset, split: Split) -> list[FittedSteps]:
    """The Steps of the split, then of each inner split."""
    return [
        fit_steps(chains, dataset.blocks, each.train, dataset.controls) for each in split.nested
    ]


def scaled_training(dataset: Dataset, split: Split, steps: FittedSteps, separate: bool) -> Training:
    blocks = steps.apply(dataset.blocks, split.train)
    targets, persons = dataset.targets[:, split.train], dataset.persons[split.train]
    return Training(blocks, targets, persons, split.seed, separate)


def scaled_fold(dataset: Dataset, split: Split, steps: FittedSteps, separate: bool) -> Fold:
    training = scaled_training(dataset, split, steps, separate)
    return Fold(training, steps.apply(dataset.blocks, split.test), dataset.targets[:, split.test])


def select(
    selector: Selector, separate: bool, dataset: Dataset, split: Split, steps: Sequence[FittedSteps]
) -> NestedSelection:
    outer, *inner = (
        selector.select(scaled_training(dataset, each, fitted, separate))
        for each, fitted in zip(split.nested, steps, strict=True)
    )
    multipliers = [np.array([[s.multipliers for s in row] for row in fold]) for fold in inner]
    return NestedSelection(outer, multipliers)


def fit(
    method: Method,
    dataset: Dataset,
    split: Split,
    steps: Sequence[FittedSteps],
    selection: NestedSelection,
) -> tuple[Model, list[Choice]]:
    """Choose on the inner splits, then fit that choice on the split's training rows."""
    classifier = method.classifier
    outer, *inner = (
        scaled_fold(dataset, each, fitted, classifier.separates_modalities)
        for each, fitted in zip(split.nested, steps, strict=True)
    )
    members, choices = [], []
    for target, selections in enumerate(selection.outer):
        multipliers = [fold[target] for fold in selection.inner]
        choice = choose(classifier, method.criterion, inner, multipliers, target)
        chosen, point = selections[choice.selector_index], choice.classifier_point
        examples = outer.examples(target, chosen.multipliers)
        fitted, size = classifier.fit(examples, point), 1.0
        if len(selection.outer) > 1:  # Each class has its own C, and so its own scale of scores.
            size = float(typical_size(examples.y, classifier.score(fitted, examples.x)))
        selector_point = method.selector.points()[choice.selector_index]
        members.append(Member(selector_point, chosen, point, fitted, size))
        choices.append(choice)
    return Model(list(dataset.blocks), steps[0], classifier, members), choices


def fit_model(method: Method, chains: Chains, dataset: Dataset, split: Split) -> Model:
    """All stages in memory."""
    steps = scale(chains, dataset, split)
    separate = method.classifier.separates_modalities
    selection = select(method.selector, separate, dataset, split, steps)
    return fit(method, dataset, split, steps, selection)[0]
