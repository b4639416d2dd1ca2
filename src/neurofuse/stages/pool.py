"""Stage `features`: a pooled cohort's modality, from what its cohorts extracted."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from neurofuse.cohort.people import pooled_id
from neurofuse.data import Block
from neurofuse.errors import UserError, listing
from neurofuse.io.artifacts import read_records
from neurofuse.io.names import file_name
from neurofuse.stages.modality import Collected, Outcome, read_modality, read_notes


def pooled(modality: str, cohorts: list[str]) -> Collected:
    outcomes, blocks, ids, notes, legends = {}, {}, [], [], {}
    for cohort in cohorts:
        features = Path(file_name(cohort), "features", file_name(modality, ".npz"))
        own_ids, blocks[cohort], _ = read_modality(features)
        ids += [pooled_id(cohort, id_) for id_ in own_ids]
        notes += [f"in {cohort}: {note}" for note in read_notes(features)]
        if blocks[cohort].values.dtype == np.int8:
            legends[cohort] = read_records(features.with_suffix(".tsv"))
        for row in read_records(Path(file_name(cohort), "qc", file_name(modality, ".tsv"))):
            id_, status, reason, flags = map(
                row.pop, ("participant_id", "status", "reason", "flags")
            )
            outcomes[pooled_id(cohort, id_)] = Outcome(status, reason, flags.split("; "), row)
    levels = dict.fromkeys(n for b in blocks.values() for n in b.features.tolist() if "=" in n)
    blocks = {cohort: _with_levels(block, list(levels)) for cohort, block in blocks.items()}
    _refuse_mismatches(blocks, legends)
    first = blocks[cohorts[0]]
    aligned = [b.columns(_positions(first.features, b.features)) for b in blocks.values()]
    sizes = [block.nuisance for block in aligned if block.nuisance is not None]
    values, nuisance = np.vstack([b.values for b in aligned]), np.vstack(sizes) if sizes else None
    block = Block(values, first.features, first.unit, nuisance).rows(np.argsort(ids))
    return Collected(dict(sorted(outcomes.items())), block, legends.get(cohorts[0], ()), notes)


def _with_levels(block: Block, levels: list[str]) -> Block:
    """A level of a category that only other cohorts have is 0 here, where the category is known."""
    own = [name.casefold() for name in block.features.tolist()]
    for level in (level for level in levels if level.casefold() not in own):
        category = level.casefold().partition("=")[0] + "="
        if siblings := [at for at, name in enumerate(own) if name.startswith(category)]:
            values = np.column_stack([block.values, 0 * block.values[:, siblings[0]]])
            block = replace(block, values=values, features=np.append(block.features, level))
            own.append(level.casefold())
    return block


def _positions(wanted: np.ndarray, names: np.ndarray) -> np.ndarray:
    position_of = {name.casefold(): position for position, name in enumerate(names.tolist())}
    return np.array([position_of[name.casefold()] for name in wanted.tolist()])


def _refuse_mismatches(
    blocks: Mapping[str, Block], legends: Mapping[str, list[dict[str, str]]]
) -> None:
    if len({block.unit for block in blocks.values()}) > 1:
        units = listing(f"{name} in {block.unit or 'no unit'}" for name, block in blocks.items())
        raise UserError(f"the pooled cohorts differ in unit ({units}).")
    names = [{name.casefold() for name in block.features.tolist()} for block in blocks.values()]
    if unshared := sorted(set.union(*names) - set.intersection(*names)):
        raise UserError(
            f"only some of the pooled cohorts have {listing(unshared)}. "
            "Give each the same features."
        )
    counted = [{(row["snp"], row["counted_allele"]) for row in own} for own in legends.values()]
    if counted and (
        differing := {snp for snp, _ in set.union(*counted) - set.intersection(*counted)}
    ):
        raise UserError(
            f"the pooled cohorts count different alleles at {listing(sorted(differing))}. "
            "Give each the same `alleles` file."
        )
