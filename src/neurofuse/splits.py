"""Stratified, repeated, nested folds that keep each person on one side."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from neurofuse.data import Array
from neurofuse.errors import UserError
from neurofuse.settings import Settings


class Folds(Settings):
    folds: Annotated[int, Field(ge=2, le=1000)] = 10
    repeats: Annotated[int, Field(ge=1, le=1000)] = 5
    inner_folds: Annotated[int, Field(ge=2, le=100)] = 5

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
    tested_by = assign_folds(labels[rows], persons[rows], folds, seed)
    return tuple(
        Split(rows[tested_by != k], rows[tested_by == k], derive_seed(seed, k), fold=k + 1)
        for k in range(folds)
    )


def nested_splits(labels: Array, persons: Array, folds: Folds, seed: int) -> list[Split]:
    """Every outer split, by repeat and then fold, each with its inner splits."""
    everyone, n_classes = np.arange(len(labels)), len(np.unique(labels))
    splits = []
    for repeat in range(1, folds.repeats + 1):
        for outer in divide(labels, persons, everyone, folds.folds, derive_seed(seed, repeat)):
            inner = divide(labels, persons, outer.train, folds.inner_folds, outer.seed)
            splits.append(Split(outer.train, outer.test, outer.seed, repeat, outer.fold, inner))
    if any(
        len(np.unique(labels[each.test])) < n_classes for split in splits for each in split.nested
    ):
        raise UserError(
            "so many people are in several classes that some fold would lack a class. "
            "Lower validation.folds, or use one visit each."
        )
    return splits
