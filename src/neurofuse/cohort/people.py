"""The participants table."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from neurofuse.config.study import ParticipantsTable, Task
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.io.cells import is_missing, spelling_key
from neurofuse.io.tables import read_table

# BIDS and OASIS ids say whose visit they are, as in sub-01_ses-2 and OAS1_0001_MR2.
_VISIT = re.compile(r"[_/]((ses|run)-.*|MR\d+|MR_d\d+)$")


@dataclass(frozen=True)
class Participant:
    id: str
    label: str
    """In the table's commonest spelling, or empty."""
    person: str
    excluded: bool
    """Named under `exclude`."""


def read_people(settings: ParticipantsTable, base: Path, problems: list[str]) -> list[Participant]:
    """Everyone, sorted by id. With faulty rows or columns, as much as can still be checked."""
    table = None
    with collecting(problems):
        table = read_table(base / settings.path, settings.id)
    if table is None:
        return []
    ids = table.text(settings.id)
    if not ids:
        problems.append(f"{table.path} lists nobody. Add a row per participant.")
    with collecting(problems):
        table.without(settings.id, settings.exclude).ids(settings.id)
    problems += [
        f"exclude: '{id_}' is not in {table.path}. {suggestion(id_, ids)}"
        for id_ in settings.exclude
        if id_ not in ids
    ]
    labels, persons = [""] * len(ids), [_VISIT.sub("", id_) for id_ in ids]
    with collecting(problems):
        labels = one_spelling(table.text(settings.label)) if settings.label else labels
    with collecting(problems):
        persons = (
            _persons(table.text(settings.person), ids, settings) if settings.person else persons
        )
    people = {
        id_: Participant(id_, label, person, id_ in settings.exclude)
        for id_, label, person in zip(ids, labels, persons, strict=True)
        if not is_missing(id_)
    }
    return [people[id_] for id_ in sorted(people)]


def require_people(settings: ParticipantsTable, base: Path) -> list[Participant]:
    problems: list[str] = []
    people = read_people(settings, base, problems)
    if problems:
        raise UserError(*problems)
    return people


def one_spelling(cells: Sequence[str]) -> list[str]:
    """Each cell as its value is most often spelled, or empty if it is missing."""
    counts = Counter(cells)
    commonest: dict[str, str] = {}
    for cell in sorted(counts, key=lambda cell: (-counts[cell], cell)):
        commonest.setdefault(spelling_key(cell), "" if is_missing(cell) else cell)
    respelled = {cell: commonest[spelling_key(cell)] for cell in counts}
    return [respelled[cell] for cell in cells]


def _persons(cells: Sequence[str], ids: Sequence[str], settings: ParticipantsTable) -> list[str]:
    persons = one_spelling(cells)
    pairs = zip(ids, persons, strict=True)
    if unknown := [id_ for id_, person in pairs if not person and id_ not in settings.exclude]:
        raise UserError(
            f"the person column '{settings.person}' is empty for {listing(unknown)}. "
            "Fill it in, or one person's visits could fall on both sides of a split."
        )
    return persons


def task_classes(task: Task, labels: Iterable[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """The names of a task's classes, and the class of each label that it uses."""
    known = {spelling_key(label): label for label in labels if label}
    if unknown := [x for group in task.groups for x in group if spelling_key(x) not in known]:
        choices = listing(sorted(known.values()), 20)
        raise UserError(
            *(f"nobody has the label '{x}'. The labels are: {choices}." for x in unknown)
        )
    groups = [sorted({known[spelling_key(label)] for label in group}) for group in task.groups]
    names = tuple("+".join(group) for group in groups)
    return names, {label: index for index, group in enumerate(groups) for label in group}
