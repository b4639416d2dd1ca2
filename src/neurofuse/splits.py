"""Nested folds, drawn or given, that keep each person on one side."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from neurofuse.data import Array
from neurofuse.errors import UserError
from neurofuse.settings import Settings

NEVER_TESTED = -1


class Folds(Settings):
    folds: Annotated[int, Field(ge=2, le=1000)] = 10
    """Outer folds. Each class needs at least this many people."""
    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    """How often the outer folds are drawn."""
    inner_folds: Annotated[int, Field(ge=2, le=100)] = 5
    """Folds of the search inside each outer training set."""

    @property
    def people_per_class(self) -> int:
        """The fewest that put each class in every outer and inner test fold."""
        people = self.folds
        while people - -(-people // self.folds) < self.inner_folds:
            people += 1
        return people


@dataclass(frozen=True)
class Split:
    """Training and test rows of a Dataset. Inner splits divide the training rows again."""

    train: Array
    test: Array
    seed: int
    repeat: int = 1
    fold: int = 1
    inner: tuple["Split", ...] = ()

    @property
    def nested(self) -> tuple["Split", ...]:
        """This split, then its inner ones: every training set that something is fitted on."""
        return (self, *self.inner)


def derive_seed(seed: int, *name: object) -> int:
    """A seed that depends on a name alone, so on no order of work."""
    digest = hashlib.sha256("/".join(map(str, (seed, *name))).encode()).digest()
    return int.from_bytes(digest[:4]) >> 1


def people_per_class(labels: Array, persons: Array, n_classes: int) -> Array:
    """Someone whose rows have several labels counts in each of those classes."""
    return np.array([len(np.unique(persons[labels == index])) for index in range(n_classes)])


def class_size_problems(
    labels: Array, persons: Array, classes: Sequence[str], folds: Folds
) -> list[str]:
    return [
        f"class '{name}' has {size} usable people, but {folds.folds} folds with "
        f"{folds.inner_folds} inner folds need {folds.people_per_class}. "
        "Lower validation.folds and validation.inner_folds, or add people."
        for name, size in zip(classes, people_per_class(labels, persons, len(classes)), strict=True)
        if size < folds.people_per_class
    ]


def assign_folds(labels: Array, persons: Array, folds: int, seed: int) -> Array:
    """The fold that tests each row. People are shuffled, then dealt out class by class.

    Those with two labels are dealt between their classes, so that each class is one unbroken run.
    """
    person = np.unique(persons, return_inverse=True)[1]
    has = np.zeros((person.max() + 1, labels.max() + 1), bool)
    has[person, labels] = True
    strata = has @ np.arange(has.shape[1]) / has.sum(axis=1)
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    dealt = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return (np.argsort(dealt) % folds)[person]


def divide(labels: Array, persons: Array, rows: Array, folds: int, seed: int) -> tuple[Split, ...]:
    """Cross-validation splits of some rows."""
    return _splits_by(assign_folds(labels[rows], persons[rows], folds, seed), rows, seed)


def _splits_by(tested_by: Array, rows: Array, seed: int) -> tuple[Split, ...]:
    return tuple(
        Split(rows[tested_by != k], rows[tested_by == k], derive_seed(seed, k), fold=k + 1)
        for k in range(tested_by.max() + 1)
    )


def nested_splits(
    labels: Array, persons: Array, folds: Folds, seed: int, given: Array | None = None
) -> list[Split]:
    """Every outer split, by repeat and then fold, each with its inner splits.

    `given` replaces the drawn outer folds: by repeat and row, a fold from 0, or NEVER_TESTED.
    """
    seeds = [
        derive_seed(seed, r + 1) for r in range(folds.repeats if given is None else len(given))
    ]
    drawn = (assign_folds(labels, persons, folds.folds, own) for own in seeds)
    return [
        with_inner(replace(outer, repeat=index + 1), labels, persons, folds.inner_folds)
        for index, tested_by in enumerate(drawn if given is None else given)
        for outer in _splits_by(tested_by, np.arange(len(labels)), seeds[index])
    ]


def with_inner(outer: Split, labels: Array, persons: Array, folds: int) -> Split:
    inner, n_classes = divide(labels, persons, outer.train, folds, outer.seed), labels.max() + 1
    if len(inner) < folds or any(len(np.unique(labels[s.test])) < n_classes for s in inner):
        raise UserError(
            "so few people are in one class alone that some inner fold would lack a class. "
            "Lower validation.inner_folds, or use one visit each."
        )
    return replace(outer, inner=inner)
