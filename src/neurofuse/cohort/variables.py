"""Further columns of the participants table, such as age and sex."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from neurofuse.cohort.people import People
from neurofuse.data import Array
from neurofuse.errors import UserError, collecting, listing
from neurofuse.io.cells import NotNumeric, one_spelling, parse_numbers, spelling_key
from neurofuse.io.tables import Table

_MOST_LEVELS = 10
_ALWAYS_CATEGORICAL = re.compile(r"^(site|cent(er|re)|scanner|batch)([ _]?id)?$", re.IGNORECASE)


def facts_of(people: People, columns: Mapping[str, str]) -> dict[str, dict[str, float]]:
    """By id and role: the number in that role's column, or NaN."""
    rows = zip(people.included, people.table.numbers(list(columns.values())).tolist(), strict=True)
    return {person.id: dict(zip(columns, row, strict=True)) for person, row in rows}


def variables_of(people: People, columns: Sequence[str]) -> dict[str, dict[str, float | str]]:
    """By column and id: floats for a measurement, and text for a category."""
    ids, problems, variables = [person.id for person in people.included], list[str](), {}
    for column in columns:
        with collecting(problems):
            values = _values(people.table, column, people.categorical)
            variables[column] = dict(zip(ids, values, strict=True))
    if problems:
        raise UserError(*problems)
    return variables


def confound_matrix(
    confounds: Mapping[str, Mapping[str, float | str]], ids: Sequence[str]
) -> Array:
    """A column per measurement, and one of 0 and 1 per level of each category."""
    columns, problems = [], []
    for name, by_id in confounds.items():
        values = np.array([by_id[id_] for id_ in ids])
        numeric = values.dtype.kind == "f"
        if lacking := list(compress(ids, np.isnan(values) if numeric else values == "")):
            problems.append(
                f"the confound '{name}' is empty for {listing(lacking)}. "
                "Fill it in, or leave them out with `where` or `exclude`."
            )
        elif not numeric and len(np.unique(values)) > max(_MOST_LEVELS, len(ids) / 4):
            problems.append(f"the confound '{name}' has nearly a level per person. Is it an id?")
        else:
            columns.append(values[:, None] if numeric else values[:, None] == np.unique(values))
    if problems:
        raise UserError(*problems)
    return np.hstack([np.empty((len(ids), 0)), *columns])


def _values(table: Table, column: str, categorical: Sequence[str]) -> Sequence[float | str]:
    """Text, or numbers with only two values, are categories. Mostly numbers must all be numbers."""
    levels = one_spelling(table.text(column))
    if spelling_key(column) in map(spelling_key, categorical) or _ALWAYS_CATEGORICAL.search(column):
        return levels
    distinct = sorted(set(levels) - {""})
    try:
        parse_numbers(distinct)
    except NotNumeric as error:
        if len(error.positions) >= len(distinct) / 2 and not error.ambiguous:
            return levels
    numbers = table.numbers([column])[:, 0]
    return levels if len(np.unique(numbers[~np.isnan(numbers)])) <= 2 else numbers.tolist()
