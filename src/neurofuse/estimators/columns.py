"""Which columns of one table belong to which modality, and which are the same region."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from neurofuse.data import Array, Block
from neurofuse.errors import listing

ByColumn = Mapping[Any, Any]
"""Keyed by a DataFrame's column names, or by an array's column numbers."""

_KEEP_NAMES = (
    "After a step that drops columns, their names are needed: "
    'pass a DataFrame, and call set_output(transform="pandas") on the pipeline.'
)


@dataclass(frozen=True)
class Layout:
    columns: Mapping[str, Array]
    """Each modality's column numbers. An earlier step may have left it none."""
    regions: Array
    """A name per column, which only the columns of one region share."""

    @classmethod
    def of(
        cls, labels: Sequence[Hashable], modalities: ByColumn | None, regions: ByColumn | None
    ) -> Self:
        if not all(isinstance(given, Mapping | None) for given in (modalities, regions)):
            raise ValueError("modalities and regions are dicts, with a column as each key.")
        modality_of = dict.fromkeys(labels, "all") if modalities is None else dict(modalities)
        region_of = {} if regions is None else dict(regions)
        _check_modalities(labels, modality_of)
        _check_regions(modality_of, region_of)
        owners = np.array([modality_of[label] for label in labels])
        names = [f"region {region_of[c]}" if c in region_of else f"column {c}" for c in labels]
        columns = {m: np.flatnonzero(owners == m) for m in dict.fromkeys(modality_of.values())}
        return cls(columns, np.array(names))

    def blocks(self, x: Array) -> dict[str, Block]:
        table = Block(x, self.regions)
        return {modality: table.columns(own) for modality, own in self.columns.items()}

    def in_table_order(self, side_by_side: Array) -> Array:
        """Reorder a last axis that runs through one modality after another."""
        return side_by_side[..., np.argsort(np.concatenate(list(self.columns.values())))]


def _check_modalities(labels: Sequence[Hashable], modality_of: ByColumn) -> None:
    if not all(isinstance(modality, str) for modality in modality_of.values()):
        raise ValueError('modalities must map each column to a name, as in {"gm_insula": "gm"}.')
    named = all(isinstance(label, str) for label in labels)
    # Numbers shift when columns are dropped, so only named columns may be a part of the mapping.
    if not named and Counter(labels) != Counter(list(modality_of)):
        raise ValueError(
            f"X has {len(labels)} unnamed columns, but modalities describes "
            f"{listing(modality_of, 4)}. {_KEEP_NAMES}"
        )
    if unmapped := [label for label in labels if label not in modality_of]:
        raise ValueError(f"modalities has no entry for {listing(unmapped)}. {_KEEP_NAMES}")


def _check_regions(modality_of: ByColumn, region_of: ByColumn) -> None:
    if unknown := [label for label in region_of if label not in modality_of]:
        raise ValueError(f"regions has columns that are in no modality: {listing(unknown)}.")
    counts = Counter((modality_of[label], str(region)) for label, region in region_of.items())
    if repeated := [f"{region} in {modality}" for (modality, region), n in counts.items() if n > 1]:
        raise ValueError(
            f"several columns are the region {listing(repeated)}. "
            "A region has one column per modality: check modalities and regions."
        )
