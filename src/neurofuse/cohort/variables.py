"""Further columns of the participants table, such as age and sex."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from neurofuse.cohort.people import one_spelling
from neurofuse.config.study import ParticipantsTable
from neurofuse.errors import UserError, collecting
from neurofuse.io.cells import NotNumeric, parse_numbers, spelling_key
from neurofuse.io.tables import Table, read_table

_ALWAYS_CATEGORICAL = re.compile(r"^(site|cent(er|re)|scanner|batch)([ _]?id)?$", re.IGNORECASE)


def read_facts(
    settings: ParticipantsTable, base: Path, columns: Mapping[str, str]
) -> dict[str, dict[str, float]]:
    """By id and role: the number in that role's column, or NaN."""
    table = _included(settings, base)
    rows = zip(table.text(settings.id), table.numbers(list(columns.values())).tolist(), strict=True)
    return {id_: dict(zip(columns, row, strict=True)) for id_, row in rows}


def read_variables(
    settings: ParticipantsTable, base: Path, columns: Sequence[str]
) -> dict[str, dict[str, float | str]]:
    """By column and id: floats for a measurement, and text for a category."""
    table = _included(settings, base)
    problems: list[str] = []
    variables = {}
    for column in columns:
        with collecting(problems):
            variables[column] = dict(
                zip(
                    table.text(settings.id),
                    _values(table, column, settings.categorical),
                    strict=True,
                )
            )
    if problems:
        raise UserError(*problems)
    return variables


def _included(settings: ParticipantsTable, base: Path) -> Table:
    return read_table(base / settings.path, settings.id).without(settings.id, settings.exclude)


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
