"""Further columns of the participants table, such as age and sex."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from neurofuse.cohort.people import People
from neurofuse.data import Block
from neurofuse.errors import UserError, collecting, listing
from neurofuse.io.cells import NotNumeric, one_spelling, parse_numbers, spelling_key
from neurofuse.io.tables import Table

Variables = dict[str, dict[str, float | str]]
"""By column and id: floats for a measurement, and text for a category."""
Coding = dict[str, list[str] | None]
"""By column: a category's levels, or None for a measurement."""

_MOST_LEVELS = 10
_SITE = re.compile(r"^(site|cent(er|re)|scanner|batch)([ _]?id)?$", re.IGNORECASE)


def names_a_site(column: str) -> bool:
    return bool(_SITE.search(column))


def facts_of(people: People, columns: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """By id and role: the number in that role's column, or NaN."""
    rows = zip(people.included, people.table.numbers(list(columns.values())).tolist(), strict=True)
    return {person.id: dict(zip(columns, row, strict=True)) for person, row in rows}


def variables_of(people: People, columns: Sequence[str]) -> Variables:
    ids, problems, variables = [person.id for person in people.included], list[str](), {}
    for column in columns:
        with collecting(problems):
            values = _values(people.table, column, people.categorical)
            variables[column] = dict(zip(ids, values, strict=True))
    if problems:
        raise UserError(*problems)
    return variables


def coding_of(variables: Variables, ids: Sequence[str]) -> Coding:
    coding: Coding = {}
    for name, by_id in variables.items():
        levels = sorted({value for id_ in ids if isinstance(value := by_id[id_], str)} - {""})
        if len(levels) > max(_MOST_LEVELS, len(ids) / 4):
            raise UserError(f"'{name}' has nearly a level per person. Is it an id?")
        coding[name] = levels or None
    return coding


def encoded(variables: Variables, coding: Coding, ids: Sequence[str]) -> Block:
    """A column per measurement, and one of 0 and 1 per level of each category. A gap is NaN."""
    columns, names = [np.empty((len(ids), 0))], []
    for name, levels in coding.items():
        values = np.array([variables[name][id_] for id_ in ids])[:, None]
        if values.dtype.kind == "f":
            columns.append(values)
        else:
            columns.append(np.where(values == "", np.nan, values == np.array(levels or [""])))
        names += [f"{name}={level}" for level in levels] if levels else [name]
    return Block(np.hstack(columns), np.array(names, str))


def refuse_gaps(confounds: Variables, ids: Sequence[str]) -> None:
    problems = [
        f"the confound '{name}' is empty for {listing(lacking)}. "
        "Fill it in, or leave them out with `where` or `exclude`."
        for name, by_id in confounds.items()
        if (lacking := [id_ for id_ in ids if str(by_id[id_]) in ("", "nan")])
    ]
    if problems:
        raise UserError(*problems)


def _values(table: Table, column: str, categorical: Sequence[str]) -> Sequence[float | str]:
    """Text, or numbers with only two values, are categories. Mostly numbers must all be numbers."""
    levels = one_spelling(table.text(column))
    if spelling_key(column) in map(spelling_key, categorical) or names_a_site(column):
        return levels
    distinct = sorted(set(levels) - {""})
    try:
        parse_numbers(distinct)
    except NotNumeric as error:
        if len(error.positions) >= len(distinct) / 2 and not error.ambiguous:
            return levels
    numbers = table.numbers([column])[:, 0]
    return levels if len(np.unique(numbers[~np.isnan(numbers)])) <= 2 else numbers.tolist()
