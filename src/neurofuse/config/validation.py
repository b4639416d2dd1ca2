"""The `validation` section: how a task's people are divided, and what is searched for."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from neurofuse.errors import UserError
from neurofuse.metrics import Criterion
from neurofuse.settings import OneOrMore, Settings
from neurofuse.splits import Folds


class OwnSplits(Settings):
    splits: str
    sheet: str | None = None
    id: str = "participant_id"
    fold: str = "fold"


class HeldOut(Settings):
    test_on: OneOrMore[str]
    """Sites, or the cohorts of a pool."""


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
    specificity: Annotated[float, Field(gt=0, lt=1)] | None = None

    @model_validator(mode="after")
    def _has_one_target(self) -> Self:
        if (self.sensitivity is None) == (self.specificity is None):
            raise UserError("needs `sensitivity` or `specificity`, and not both.")
        return self


class Validation(Folds):
    design: Design = "folds"
    criterion: Criterion = "correlation"
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 0
