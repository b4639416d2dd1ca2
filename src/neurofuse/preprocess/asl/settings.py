"""The config's keys for quantifying ASL."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from neurofuse.settings import OneOrMore, Positive, Settings

VolumeType = Literal["control", "label", "m0scan", "deltam", "cbf", "noRF", "n/a"]
_T1 = Annotated[float, Field(ge=0.5, le=4)]
_LOWEST_HEMATOCRIT, _HIGHEST_HEMATOCRIT = 0.15, 0.7


def hematocrit_fraction(value: float) -> float:
    fraction = value / 100 if value > 1 else value
    if not _LOWEST_HEMATOCRIT <= fraction <= _HIGHEST_HEMATOCRIT:
        raise ValueError(
            f"a haematocrit of {value:g} is implausible: it must be a fraction from "
            f"{_LOWEST_HEMATOCRIT} to {_HIGHEST_HEMATOCRIT}, or the same as a percentage"
        )
    return fraction


class Quantification(Settings):
    volume_order: OneOrMore[VolumeType] | None = None
    """Replaces `aslcontext.tsv`. Leading and trailing `m0scan` entries count once and the rest
    repeats, so `[m0scan, label, control]` serves any number of pairs."""
    difference_divisor: Positive = 1
    """Divides the difference. For GE's, as the scanner gives it, 32 times the number of
    averages."""
    m0_divisor: Positive = 1
    """Divides M0: 10 if the scanner scaled it up tenfold."""
    m0_tr: Annotated[float, Field(ge=0.5, le=60)] | None = None
    """Seconds for which M0 recovered. By default, from its sidecar."""
    blood_t1: _T1 | None = None
    """The T1 of blood, in seconds. By default, by field strength."""
    tissue_t1: _T1 | None = None
    """The same for grey matter."""
    hematocrit: str | None = None
    """A participants column that sets each person's blood T1."""
    hematocrit_fallback: Annotated[float, AfterValidator(hematocrit_fraction)] | None = None
    """The fraction or percentage for those who have none."""

    @model_validator(mode="after")
    def _one_source_of_blood_t1(self) -> Self:
        if self.hematocrit and self.blood_t1:
            raise ValueError("`hematocrit` and `blood_t1` both set the T1 of blood. Remove one.")
        if self.hematocrit_fallback and not self.hematocrit:
            raise ValueError("`hematocrit_fallback` needs `hematocrit`, the name of a column.")
        return self
