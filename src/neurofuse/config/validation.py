"""The `validation` section: how a task's people are divided, and what is searched for."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from neurofuse.errors import UserError
from neurofuse.metrics import Criterion
from neurofuse.settings import OneOrMore, Settings
from neurofuse.splits import Folds


class OwnSplits(Settings):
    splits: str
    """A table that gives each row's test fold, and may have a column `repeat`."""
    sheet: str | None = None
    """The sheet of a workbook, where several could be meant."""
    id: str = "participant_id"
    """Its column of ids."""
    fold: str = "fold"
    """Its column of folds. A fold is any text; `train`, or nothing, marks someone who is never
    tested."""


class HeldOut(Settings):
    test_on: OneOrMore[str]
    """The sites, or the cohorts of a pool, that form the one test fold."""


def _form(value: object) -> str:
    if isinstance(value, OwnSplits) or (isinstance(value, dict) and "splits" in value):
        return " "
    return "  " if isinstance(value, HeldOut | dict) else ""


# The tags stay out of messages.
Design = Annotated[
    Annotated[Literal["folds", "leave_one_out", "leave_one_site_out"], Tag("")]
    | Annotated[OwnSplits, Tag(" ")]
    | Annotated[HeldOut, Tag("  ")],
    Discriminator(_form),
]


class OperatingPoint(Settings):
    sensitivity: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of the positive class to find."""
    specificity: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Or the share of the negative class to clear."""

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.sensitivity is None) == (self.specificity is None):
            raise UserError("needs `sensitivity` or `specificity`, and not both.")
        return self


class Validation(Folds):
    design: Design = "folds"
    """What the outer test folds are: stratified `folds`, each person, each site, your own table, or
    named sites."""
    criterion: Criterion = "correlation"
    """What the search maximises over the inner folds."""
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
    """Shuffles of the labels for a permutation test."""
