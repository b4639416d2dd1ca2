"""Some people's Blocks, with all that the Steps need to know of each row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from neurofuse.cohort.people import Participant
from neurofuse.cohort.variables import Variables
from neurofuse.data import QC_COLUMNS, Array, Block
from neurofuse.errors import UserError, suggestion
from neurofuse.io.artifacts import read_records


def blocks_of(
    members: Sequence[Participant],
    loaded: Mapping[str, tuple[list[str], Block, list[str]]],
    confounds: Array,
    harmonize: bool,
) -> dict[str, Block]:
    """`loaded` holds what `read_modality` gives, and `confounds` a row per member."""
    ids, blocks = np.array([person.id for person in members]), {}
    sites = np.array([person.site for person in members]) if harmonize else None
    for modality, (has, everyone, _) in loaded.items():
        block = everyone.rows_or_gaps(np.searchsorted(has, ids), ~np.isin(ids, has))
        nuisance = confounds if block.nuisance is None else np.hstack([block.nuisance, confounds])
        blocks[modality] = replace(block, nuisance=nuisance if nuisance.size else None, sites=sites)
    return blocks


def quality_variables(figures: Mapping[str, tuple[Path, str]]) -> Variables:
    """`figures` holds, by the config's name for each, a qc table and its column."""
    variables: Variables = {}
    for name, (table, column) in figures.items():
        rows = read_records(table)
        if column not in (known := [key for key in rows[0] if key not in QC_COLUMNS]):
            raise UserError(f"'{name}' is no quality figure. {suggestion(column, known)}")
        texts = {row["participant_id"]: row[column] for row in rows}
        try:
            variables[name] = {id_: float(text or "nan") for id_, text in texts.items()}
        except ValueError:
            variables[name] = texts
    return variables
