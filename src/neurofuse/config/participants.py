"""The `participants` section: which tables list the people, and which of their rows count."""

from typing import Annotated, Literal, Self

from pydantic import Discriminator, Tag, model_validator

from neurofuse.errors import UserError
from neurofuse.io.dates import DateOrder
from neurofuse.settings import AnyNumber, NonNegative, OneOrMore, Positive, Settings


class Bounds(Settings):
    min: float | None = None
    """The least value to keep."""
    max: float | None = None
    """The greatest value to keep."""
    other_than: AnyNumber[str] = ()
    """Values to leave out. An empty cell passes this, but not `min` or `max`."""


# The values to keep, or bounds. The tags stay out of messages.
Condition = Annotated[
    Annotated[OneOrMore[str], Tag("")] | Annotated[Bounds, Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, dict | Bounds) else ""),
]


class JoinedTable(Settings):
    path: str
    """A further table."""
    sheet: str | None = None
    """The sheet of a workbook, where several could be meant."""
    id: str | None = None
    """Its column of ids. By default, the name that the participants' `id` gives."""
    visit: str | None = None
    """Its column of visits, to join by visit as well as by id."""


class Conversion(Settings):
    start: OneOrMore[str]
    """The labels of the rows to relabel, such as `MCI`."""
    end: OneOrMore[str]
    """The labels that count as having converted, such as `AD`."""
    within_months: Positive
    """The horizon, from the row's date."""
    grace_days: NonNegative = 90
    """How far a visit may be from the horizon and still count as at it."""


class ParticipantsTable(Settings):
    path: str
    """A CSV, TSV or xlsx table with a row per person or visit."""
    sheet: str | None = None
    """The sheet of a workbook, where several could be meant."""
    id: str = "participant_id"
    """The column of ids."""
    label: str | None = None
    """The column of diagnoses. Tasks need it."""
    person: str | None = None
    """A column that joins rows which must stay on one side of every split."""
    site: str | None = None
    """The column of sites."""
    exclude: AnyNumber[str] = ()
    """Ids to leave out. These may be repeated in the table."""
    categorical: AnyNumber[str] = ()
    """Columns whose numbers are codes, for `demographics` and `confounds`."""
    join: AnyNumber[JoinedTable] = ()
    """Further tables whose columns to add. A column that several tables have comes from the
    first."""
    where: dict[str, Condition] = {}  # noqa: RUF012
    """The rows to keep, by column: `{VISCODE: bl, sex: [F], age: {min: 55, max: 90}}`."""
    visit: str | None = None
    """The column that names each row's visit."""
    date: str | None = None
    """The column of the visits' dates."""
    date_order: DateOrder | None = None
    """How to read a date such as 01/02/2024, if the column's other dates leave it open."""
    visits: Literal["all", "first", "last"] = "all"
    """Which of a person's visits to keep, by `date`, among the rows that `where` keeps."""
    conversion: Conversion | None = None
    """Relabel rows by the person's later diagnoses. It needs `date` and `label`."""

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
