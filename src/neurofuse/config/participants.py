"""The `participants` section: which tables list the people, and which of their rows count."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Tag, model_validator

from neurofuse.errors import UserError
from neurofuse.io.dates import DateOrder
from neurofuse.settings import AnyNumber, NonNegative, OneOrMore, Positive, Settings


class Bounds(Settings):
    min: float | None = None
    max: float | None = None
    other_than: AnyNumber[str] = ()


# The values to keep, or bounds. The tags stay out of messages.
Condition = Annotated[
    Annotated[OneOrMore[str], Tag("")] | Annotated[Bounds, Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, dict | Bounds) else ""),
]


class JoinedTable(Settings):
    path: str
    sheet: str | None = None
    id: str | None = None
    visit: str | None = None


class Conversion(Settings):
    start: OneOrMore[str]
    end: OneOrMore[str]
    within_months: Positive
    grace_days: NonNegative = 90
    """How far a visit may be from the horizon and still count as at it."""


class ParticipantsTable(Settings):
    path: str
    sheet: str | None = None
    id: str = "participant_id"
    label: str | None = None
    person: str | None = None
    site: str | None = None
    exclude: AnyNumber[str] = ()
    categorical: AnyNumber[str] = ()
    join: AnyNumber[JoinedTable] = ()
    where: dict[str, Condition] = {}  # noqa: RUF012
    visit: str | None = None
    date: str | None = None
    date_order: DateOrder | None = None
    visits: Literal["all", "first", "last"] = "all"
    conversion: Conversion | None = None

    @model_validator(mode="after")
    def _has_the_columns_it_needs(self) -> Self:
        if self.visits != "all" and not self.date:
            raise UserError(
                f"`visits: {self.visits}` needs `date`. Without dates, choose a visit with `where`."
            )
        if self.conversion and not (self.date and self.label):
            raise UserError("`conversion` needs `date` and `label`.")
        if not self.visit and any(joined.visit for joined in self.join):
            raise UserError(
                "a table is joined by visit, so `visit` must name that column here too."
            )
        return self


class Pool(Settings):
    """The participants of several cohorts together."""

    pool: dict[str, ParticipantsTable]


PeopleSource = Pool | ParticipantsTable
