"""Which row of a whole-cohort file is whose."""

from collections import defaultdict
from pathlib import Path

from neurofuse.cohort.ids import refuse_strangers
from neurofuse.cohort.people import People, visit_days
from neurofuse.cohort.scans import located, shared_roles
from neurofuse.cohort.visits import nearest
from neurofuse.errors import UserError, listing
from neurofuse.features.base import CohortKind, Rows
from neurofuse.io.cells import is_missing, spelling_key


def keys_in(kind: CohortKind, people: People) -> list[str]:
    """What the file calls each participant: their id, or their cell in a column so named."""
    if (column := kind.id_column()) and people.table.has(column):
        return people.table.text(column)
    return [person.subject for person in people.included]


def matched_rows(
    kind: CohortKind, people: People, base: Path, preview: bool = False
) -> tuple[Rows, dict[str, int]]:
    """The file's rows, and each participant's. A row without a visit or date serves all visits."""
    keys = keys_in(kind, people)
    rows = (kind.preview if preview else kind.read)(located(shared_roles(kind, base), base), keys)
    excluded = {person.subject for person in people.everyone if person.excluded}
    refuse_strangers(
        keys, [id_ for id_ in (*rows.ids, *rows.others) if id_ not in excluded], kind.path
    )
    rows_of: dict[str, list[int]] = defaultdict(list)
    for row, key in enumerate(rows.ids):
        if not is_missing(key):
            rows_of[key].append(row)
    found = {p.id: rows_of[key] for p, key in zip(people.included, keys, strict=True)}
    if rows.visits:
        if not any(person.visit for person in people.included):
            raise UserError("`visit` needs participants.visit, the same column of their table.")
        visit_of = {person.id: spelling_key(person.visit) for person in people.included}
        found = {
            i: [r for r in own if spelling_key(rows.visits[r]) == visit_of[i]]
            for i, own in found.items()
        }
    elif rows.dates:
        visits = visit_days(people.included, keys)
        if kind.within_days is None or not visits:
            raise UserError("`date` needs `within_days`, and participants.date.")
        found = {}
        for key, own in visits.items():
            dated = [(day, row) for row in rows_of[key] if (day := rows.dates[row])]
            found |= nearest(own, dated, kind.within_days)
    if twice := [id_ for id_, own in found.items() if len(own) > 1]:
        raise UserError(f"{kind.path} has several rows for {listing(twice)}. Keep one each.")
    if keys and not any(found.values()):
        raise UserError(f"{kind.path} matches nobody by visit or date. Check those columns.")
    return rows, {id_: own[0] for id_, own in found.items() if own}
