"""Further columns of the participants table, such as age and sex."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from neurofuse.cohort.people import one_spelling
from neurofuse.config.study import ParticipantsTable
from neurofuse.errors import UserError, collecting
from neurofuse.io.cells import NotNumeric, parse_numbers
from neurofuse.io.tables import Table, read_table


def read_variables(
    settings: ParticipantsTable, base: Path, columns: Sequence[str]
) -> dict[str, dict[str, float | str]]:
    """By column and id: floats for a measurement, and text for a category."""
    table = read_table(base / settings.path, settings.id).without(settings.id, settings.exclude)
    problems: list[str] = []
    variables = {}
    for column in columns:
        with collecting(problems):
            variables[column] = dict(
                zip(table.text(settings.id), _values(table, column), strict=True)
            )
    if problems:
        raise UserError(*problems)
    return variables


def _values(table: Table, column: str) -> Sequence[float | str]:
    """Text, or numbers with only two values, are categories. Mostly numbers must all be numbers."""
    levels = one_spelling(table.text(column))
    distinct = sorted(set(levels) - {""})
    try:
        parse_numbers(distinct)
    except NotNumeric as error:
        if len(error.positions) >= len(distinct) / 2 and not error.ambiguous:
            return levels
    numbers = table.numbers([column])[:, 0]
    return levels if len(np.unique(numbers[~np.isnan(numbers)])) <= 2 else numbers.tolist()
