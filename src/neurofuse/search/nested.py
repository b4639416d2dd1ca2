"""One outer split, stage by stage. The workflow stores what passes between these functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neurofuse.data import Array, Dataset
from neurofuse.metrics import typical_size
from neurofuse.search.averaging import average_best
from neurofuse.search.calibration import calibrate, threshold_for
from neurofuse.search.choice import Choice, Fold, Pick, choose, sizing_rows
from neurofuse.search.method import Method
from neurofuse.search.model import Member, Model
from neurofuse.selection.base import Selection, Selector, Training
from neurofuse.splits import Split
from neurofuse.transforms.base import Chains, FittedSteps, fit_steps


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
    selectors: Sequence[Selector],
    separate: bool,
    dataset: Dataset,
    split: Split,
    steps: Sequence[FittedSteps],
) -> NestedSelection:
    """The selectors' grid points follow one another."""

    def selections(training: Training) -> list[list[Selection]]:
        by_selector = [selector.select(training) for selector in selectors]
        return [[s for own in row for s in own] for row in zip(*by_selector, strict=True)]

    outer, *inner = (
        selections(scaled_training(dataset, each, fitted, separate))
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
    """Choose on the inner splits, fit that choice on the split's training rows, and calibrate."""
    outer, *inner = (
        scaled_fold(dataset, each, fitted, method.separates_modalities)
        for each, fitted in zip(split.nested, steps, strict=True)
    )
    tested = np.concatenate([each.test for each in split.inner])
    members, choices, held_out = [], [], []
    for target, selections in enumerate(selection.outer):
        multipliers = [fold[target] for fold in selection.inner]
        if method.averages:
            choice = average_best(method, inner, multipliers, target)
        else:
            choice = choose(method.classifiers[0], method.criterion, inner, multipliers, target)
        own = [_member(p, selections[p.selector_index], outer, target) for p in choice.picks]
        scores = _without_optimism(choice, dataset.targets[target, tested])
        if not method.averages and len(selection.outer) == 1:
            # With no other score to be compared with, the classifier's own scale stays.
            scores, own = scores / own[0].weight, [replace(own[0], weight=1)]
        members.append(own)
        choices.append(choice)
        held_out.append(scores)
    labels, aim = dataset.labels[tested], method.operating_point
    calibration = calibrate(labels, np.array(held_out))
    threshold = float(threshold_for(aim, labels, held_out[0])) if aim else 0.0
    return Model(list(dataset.blocks), steps[0], members, calibration, threshold), choices


def _member(pick: Pick, selection: Selection, fold: Fold, target: int) -> Member:
    """Weighted so that it scores on the scale of the inner folds' relative scores."""
    examples = fold.examples(target, selection.multipliers)
    fitted, rows = pick.classifier.fit(examples, pick.point), sizing_rows(examples.y)
    scores = pick.classifier.score(fitted, {name: x[rows] for name, x in examples.x.items()})
    size = float(typical_size(examples.y[rows], scores))
    return Member(pick.classifier, selection, fitted, pick.gain / size, -pick.gain * pick.centre)


def _without_optimism(choice: Choice, y: Array) -> Array:
    """The winner of a search was also lucky. Move the classes together by that much."""
    scores = np.concatenate(choice.scores)
    return scores - max(choice.optimism, 0) * typical_size(y, scores) * y


def fit_model(method: Method, chains: Chains, dataset: Dataset, split: Split) -> Model:
    """All stages in memory."""
    steps = scale(chains, dataset, split)
    selection = select(method.selectors, method.separates_modalities, dataset, split, steps)
    return fit(method, dataset, split, steps, selection)[0]
