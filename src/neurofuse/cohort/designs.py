"""Outer folds that are given, not drawn: by person, by site or by the user's own table."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from neurofuse.cohort.people import Participant
from neurofuse.config.validation import Design, HeldOut, OwnSplits, Validation
from neurofuse.data import Array
from neurofuse.errors import UserError, listing, suggestion
from neurofuse.io.cells import is_missing, spelling_key
from neurofuse.io.tables import read_table
from neurofuse.splits import NEVER_TESTED, class_size_problems, people_per_class

_TRAINING = {"train", "training"}


def given_folds(design: Design, members: Sequence[Participant], base: Path) -> Array | None:
    """By repeat and row, the fold that tests it. None if the folds are to be drawn."""
    if design == "folds" or not members:
        return None
    if isinstance(design, OwnSplits):
        named = _from_table(design, [person.id for person in members], base)
    elif design == "leave_one_out":
        named = [[person.person for person in members]]
    else:
        named = [_by_site(design, members)]
    for folds in named:
        _refuse_straddlers(folds, members)
    return np.array([_numbered(folds) for folds in named])


def design_problems(
    labels: Array, persons: Array, classes: Sequence[str], design: Validation, given: Array | None
) -> list[str]:
    """Classes that are too small for the design."""
    if given is None:
        return class_size_problems(labels, persons, classes, design)
    totals, problems = people_per_class(labels, persons, len(classes)), []
    for index, name in enumerate(classes):
        own = np.flatnonzero(labels == index)
        once_each = given[:, own[np.unique(persons[own], return_index=True)[1]]]
        tested = [np.bincount(row[row != NEVER_TESTED], minlength=1) for row in once_each]
        if (left := totals[index] - max(map(np.max, tested))) < design.inner_folds:
            problems.append(
                f"a training set has {left} usable people of class '{name}', but "
                f"{design.inner_folds} inner folds need as many. Change validation.design, or "
                "lower validation.inner_folds."
            )
        elif min(map(np.sum, tested)) < 2:
            problems.append(
                f"fewer than 2 usable people of class '{name}' are tested, so there would be no "
                "figures. Change validation.design."
            )
    return problems


def _by_site(design: Design, members: Sequence[Participant]) -> list[str]:
    sites = [person.site for person in members]
    if not isinstance(design, HeldOut):
        return sites
    known = {spelling_key(site): site for site in sorted(set(sites))}
    for name in design.test_on:
        if spelling_key(name) not in known:
            hint = suggestion(name, list(known.values()))
            raise UserError(f"validation.design.test_on: nobody usable is from '{name}'. {hint}")
    wanted = set(map(spelling_key, design.test_on))
    return ["test" if spelling_key(site) in wanted else "" for site in sites]


def _from_table(design: OwnSplits, ids: Sequence[str], base: Path) -> list[list[str]]:
    table = read_table(base / design.splits, design.id, design.sheet, [design.fold])
    repeats = table.text("repeat") if table.has("repeat") else [""] * len(table.rows)
    by_repeat: dict[str, dict[str, str]] = defaultdict(dict)
    for repeat, id_, cell in zip(
        repeats, table.text(design.id), table.text(design.fold), strict=True
    ):
        fold = "" if is_missing(cell) or spelling_key(cell) in _TRAINING else spelling_key(cell)
        if by_repeat[spelling_key(repeat)].setdefault(id_, fold) != fold:
            raise UserError(f"{design.splits} puts {id_} in two folds of one repeat. Keep one.")
    for folds in by_repeat.values() or [{}]:
        if unlisted := [id_ for id_ in ids if id_ not in folds]:
            raise UserError(
                f"{design.splits} has no fold for {listing(unlisted)}. Give each one in every "
                "repeat, or `train`, or exclude them."
            )
        if "test" in folds.values() and (others := set(folds.values()) - {"", "test"}):
            raise UserError(
                f"{design.splits} has '{min(others)}' beside 'test'. Write `train` for it: "
                "the inner folds take the place of a validation set."
            )
    return [[by_repeat[repeat][id_] for id_ in ids] for repeat in _in_order(by_repeat)]


def _refuse_straddlers(folds: Sequence[str], members: Sequence[Participant]) -> None:
    first: dict[str, tuple[str, str]] = {}
    for person, fold in zip(members, folds, strict=True):
        other, its_fold = first.setdefault(person.person, (person.id, fold))
        if fold != its_fold:
            raise UserError(
                f"validation.design puts {other} and {person.id}, who are one person, on two "
                "sides of a split. Put them on one side, or exclude one."
            )


def _numbered(folds: Sequence[str]) -> list[int]:
    number_of = {name: k for k, name in enumerate(_in_order(set(folds) - {""}))}
    return [number_of.get(name, NEVER_TESTED) for name in folds]


def _in_order(names: Iterable[str]) -> list[str]:
    """2 comes before 10."""
    return sorted(names, key=lambda name: (len(name) if name.isdigit() else np.inf, name))
