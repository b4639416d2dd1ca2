"""Who is in a cohort: a row per participant, or per visit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from neurofuse.cohort.rows import failed_conditions, joined_table
from neurofuse.cohort.visits import outcome
from neurofuse.config.participants import Conversion, ParticipantsTable, PeopleSource, Pool
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.io.cells import is_missing, one_spelling, spelling_key
from neurofuse.io.dates import parse_dates
from neurofuse.io.names import is_too_long
from neurofuse.io.tables import Table

# BIDS and OASIS ids say whose visit they are, as in sub-01_ses-2 and OAS1_0001_MR2.
_VISIT = re.compile(r"[_/]((ses|run)-.*|MR\d+|MR_d\d+)$")
_EXCLUDED = "excluded in the config"


@dataclass(frozen=True)
class Participant:
    id: str
    subject: str
    """What the id column holds. `id` adds the visit, if all visits are used."""
    label: str
    """In the table's commonest spelling, or empty."""
    person: str
    site: str
    visit: str
    day: date | None
    excluded: str
    """Why the config leaves them out, or nothing."""

    @property
    def individual(self) -> str:
        """Whose visit this is. `person` may be wider, such as a family."""
        return _VISIT.sub("", self.subject)


@dataclass(frozen=True)
class People:
    """Sorted by id."""

    everyone: Sequence[Participant] = ()
    table: Table = Table(Path(), (), (), ())  # noqa: RUF009
    """A row for each of `included`."""
    categorical: Sequence[str] = ()

    @property
    def included(self) -> list[Participant]:
        return [person for person in self.everyone if not person.excluded]

    @property
    def labels(self) -> set[str]:
        return {person.label for person in self.everyone}


def visit_days(people: Sequence[Participant], keys: Iterable[str]) -> dict[str, dict[str, date]]:
    """Given a key for each participant: by key and id, the days of the visits that have one."""
    days: dict[str, dict[str, date]] = defaultdict(dict)
    for person, key in zip(people, keys, strict=True):
        if person.day:
            days[key][person.id] = person.day
    return days


def require_people(source: PeopleSource, base: Path) -> People:
    problems: list[str] = []
    people = read_people(source, base, problems)
    if problems:
        raise UserError(*problems)
    return people


def read_people(source: PeopleSource, base: Path, problems: list[str]) -> People:
    """With faulty rows or columns, as much as can still be checked."""
    if isinstance(source, Pool):
        cohorts = {name: read_people(own, base, problems) for name, own in source.pool.items()}
        # Two hospitals may each have a sub-01. One table, or `person` columns, share their names.
        scopes = {
            n: "" if own.person else str((base / own.path).resolve())
            for n, own in source.pool.items()
        }
        return _pooled(cohorts, scopes)
    with collecting(problems):
        return _from_table(joined_table(source, base), source, problems)
    return People()


def pooled_id(cohort: str, id_: str) -> str:
    return f"{cohort}:{id_}"


def _from_table(table: Table, settings: ParticipantsTable, problems: list[str]) -> People:
    rows = _listed(table, settings, problems)
    problems += _undated(rows, settings)
    if settings.conversion:
        with collecting(problems, "conversion"):
            rows = _with_outcomes(rows, settings.conversion)
    if settings.visits != "all":
        rows = _one_visit_each(rows, last=settings.visits == "last")
    chosen = [number for number, row in enumerate(rows) if not row.excluded]
    problems += _faults([rows[number] for number in chosen], table.take(chosen), settings)
    # Someone who has a row in the study is not also listed for each row that is out of it.
    used = {rows[number].subject for number in chosen}
    out = {
        row.subject: replace(row, id=row.subject)
        for row in rows[::-1]
        if row.subject not in used and not is_missing(row.subject)
    }
    kept = {rows[number].id: number for number in chosen if not is_missing(rows[number].subject)}
    everyone = sorted([*out.values(), *(rows[n] for n in kept.values())], key=lambda p: p.id)
    if settings.site and table.has(settings.site) and not any(row.site for row in rows):
        problems.append(
            f"the site column '{settings.site}' is empty. Fill it in, or remove `site`."
        )
    categorical = [*settings.categorical, *filter(None, [settings.site])]
    return People(everyone, table.take([kept[id_] for id_ in sorted(kept)]), categorical)


def _listed(table: Table, settings: ParticipantsTable, problems: list[str]) -> list[Participant]:
    """One for each row of the table."""
    subjects = table.text(settings.id)

    def column(name: str | None) -> list[str]:
        with collecting(problems):
            return one_spelling(table.text(name)) if name else [""] * len(subjects)
        return ["?"] * len(subjects) if name == settings.person else [""] * len(subjects)

    days: Sequence[date | None] = [None] * len(subjects)
    with collecting(problems):
        where = f"{table.path}, column '{settings.date}'"
        days = parse_dates(column(settings.date), settings.date_order, where)
    failures = [""] * len(subjects)
    with collecting(problems):
        failures = failed_conditions(table, settings.where)
    persons = column(settings.person) if settings.person else [_VISIT.sub("", s) for s in subjects]
    labels, sites, visits = map(column, (settings.label, settings.site, settings.visit))
    rows = list(
        map(Participant, subjects, subjects, labels, persons, sites, visits, days, failures)
    )
    kept = [row.subject for row in rows if not row.excluded]
    if settings.visits == "all" and len(set(kept)) < len(kept):
        rows = [
            replace(r, id=f"{r.id}_{r.visit or r.day}") if r.visit or r.day else r for r in rows
        ]
    known = [*subjects, *(row.id for row in rows)]
    for id_ in sorted(set(settings.exclude) - set(known)):
        problems.append(f"exclude: '{id_}' is not in {table.path}. {suggestion(id_, known)}")
    excluded = set(settings.exclude)
    return [replace(r, excluded=_EXCLUDED) if {r.id, r.subject} & excluded else r for r in rows]


def _undated(rows: Sequence[Participant], settings: ParticipantsTable) -> list[str]:
    """Visits are ordered by date, so one without any could be the first, or a conversion."""
    ordered = [
        row
        for row in rows
        if (settings.conversion and row.label and row.excluded != _EXCLUDED)
        or (settings.visits != "all" and not row.excluded)
    ]
    visits = Counter(row.individual for row in ordered)
    undated = sorted({row.subject for row in ordered if not row.day and visits[row.individual] > 1})
    if not undated or not any(row.day for row in rows):
        return []
    return [
        f"'{settings.date}' is empty for a visit of {listing(undated)}. Fill it in or exclude them."
    ]


def _with_outcomes(rows: list[Participant], conversion: Conversion) -> list[Participant]:
    """Follow-up counts even from visits that the study leaves out."""
    labels = {spelling_key(row.label) for row in rows}
    if unknown := [
        x for x in (*conversion.start, *conversion.end) if spelling_key(x) not in labels
    ]:
        known = listing(sorted({row.label for row in rows} - {""}), 20)
        raise UserError(f"nobody has the label {listing(unknown)}. The labels are: {known}.")
    histories: dict[str, list[tuple[date, str]]] = defaultdict(list)
    start = set(map(spelling_key, conversion.start))
    for row in rows:
        if row.day and row.label:
            histories[row.individual].append((row.day, row.label))

    def labelled(row: Participant) -> Participant:
        history = sorted(histories[row.individual])
        return replace(
            row, label=f"{row.label}-{outcome(conversion, row.day or date.max, history)}"
        )

    return [labelled(row) if spelling_key(row.label) in start else row for row in rows]


def _one_visit_each(rows: list[Participant], last: bool) -> list[Participant]:
    days: dict[str, list[date]] = defaultdict(list)
    for row in rows:
        if row.day and not row.excluded:
            days[row.individual].append(row.day)
    wanted = {individual: (max if last else min)(own) for individual, own in days.items()}
    return [
        row
        if row.excluded or row.day == wanted.get(row.individual)
        else replace(row, excluded="another visit")
        for row in rows
    ]


def _faults(rows: Sequence[Participant], table: Table, settings: ParticipantsTable) -> list[str]:
    problems = [] if rows else [f"{table.path} lists nobody, or `where` leaves nobody."]
    ids = [row.id for row in rows]
    problems += table.id_problems(settings.id, ids)
    if long := [f"{id_[:20]}..." for id_ in dict.fromkeys(ids) if is_too_long(id_)]:
        problems.append(f"{table.path}: the id {listing(long)} is too long to name a file.")
    if unknown := [row.id for row in rows if not row.person and row.subject]:
        problems.append(
            f"the person column '{settings.person}' is empty for {listing(unknown)}. "
            "Fill it in, or one person's visits could fall on both sides of a split."
        )
    return problems


def _pooled(cohorts: dict[str, People], scopes: dict[str, str]) -> People:
    """Each cohort is a site. Columns are matched by name, and labels in any spelling."""
    first_of = {scope: name for name, scope in sorted(scopes.items(), reverse=True)}
    everyone = [
        replace(
            p,
            id=pooled_id(name, p.id),
            person=pooled_id(first_of[scopes[name]], p.person),
            site=name,
        )
        for name, people in cohorts.items()
        for p in people.everyone
    ]
    labels = one_spelling([person.label for person in everyone])
    everyone = [replace(p, label=label) for p, label in zip(everyone, labels, strict=True)]
    header = {spelling_key(n): n for people in cohorts.values() for n in people.table.names}
    header["site"] = "site"
    rows = {}
    for name, people in cohorts.items():
        keys = list(map(spelling_key, people.table.header))
        for person, row in zip(people.included, people.table.rows, strict=True):
            cells = dict(zip(keys, row, strict=True)) | {"site": name}
            rows[pooled_id(name, person.id)] = [cells.get(key, "") for key in header]
    source = Path(f"the pool of {listing(cohorts)}")
    table = Table(source, list(header.values()), [rows[i] for i in sorted(rows)], range(len(rows)))
    categorical = [column for people in cohorts.values() for column in people.categorical]
    return People(sorted(everyone, key=lambda person: person.id), table, categorical)
