"""The core types that every layer passes around."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Quality = Mapping[str, Any]
"""Figures by name. A text value says how the scan was treated, and is compared between classes."""
ABSENCE = "absence"
"""The Block that says which modalities each person lacks, where a task keeps such people."""
COVARIATES = "covariates"
"""The Block of age, site and the like, which only the baseline of that name sees."""
QC_COLUMNS = ("participant_id", "status", "reason", "flags")
"""In a table under qc/, the quality figures follow these."""

NO_CALL = -127
"""A missing value in int8 genotypes, which cannot hold NaN."""


def as_floats(values: Array) -> Array:
    """With NaN for each missing call, if they are genotypes."""
    return np.where(values == NO_CALL, np.nan, values) if values.dtype == np.int8 else values


@dataclass(frozen=True)
class Extraction:
    """What one scan gave. It never depends on a label."""

    values: Array
    """One for each atlas region, or else for each of `features`. NaN is missing."""
    unit: str
    quality: Quality = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    """Things that a person should look at, though the scan is usable."""
    series: Array | None = None
    """Time by region signals, for the kinds that have them."""
    features: Sequence[str] = ()
    """The values' names, if they come from the file and not from the atlas."""


@dataclass(frozen=True)
class Block:
    """One modality's features, a row per participant. Equal names mean the same region."""

    values: Array
    features: Array
    unit: str = ""
    nuisance: Array | None = None
    """Columns of figures that the features depend on, and that each training fold removes."""
    absent: Array | None = None
    """Which rows lack the modality altogether, if any do. Nothing is fitted on them."""
    sites: Array | None = None
    """Each row's site by name, where sites are harmonised."""

    @property
    def present(self) -> Array:
        """Which rows hold any value."""
        if self.values.dtype == np.int8:
            return self.values.max(axis=1, initial=NO_CALL) > NO_CALL
        return np.logical_not(np.isnan(self.values).all(axis=1))

    def rows(self, rows: Array) -> "Block":
        by_row = (x if x is None else x[rows] for x in (self.nuisance, self.absent, self.sites))
        return Block(self.values[rows], self.features, self.unit, *by_row)

    def rows_or_gaps(self, rows: Array, absent: Array) -> "Block":
        """These rows, with missing values in place of the absent ones."""
        block = self.rows(np.where(absent, 0, rows))
        block.values[absent] = NO_CALL if block.values.dtype == np.int8 else np.nan
        return replace(block, absent=absent) if absent.any() else block

    def columns(self, columns: Array) -> "Block":
        return replace(
            self, values=self.values.take(columns, axis=1), features=self.features[columns]
        )


@dataclass(frozen=True)
class Dataset:
    """The people of one task, sorted by id, with their classes and Blocks."""

    ids: Array
    persons: Array
    """Rows with one value here are visits of one person."""
    labels: Array
    """Indices into `classes`. Of two classes, 1 is the positive one."""
    classes: tuple[str, ...]
    blocks: Mapping[str, Block]

    def rows(self, rows: Array) -> "Dataset":
        blocks = {name: block.rows(rows) for name, block in self.blocks.items()}
        return Dataset(self.ids[rows], self.persons[rows], self.labels[rows], self.classes, blocks)

    def only(self, modalities: Iterable[str]) -> "Dataset":
        return replace(self, blocks={name: self.blocks[name] for name in modalities})

    @property
    def controls(self) -> Array:
        """Which rows are of the negative class, or of the first of several."""
        return self.labels == 0

    @property
    def target_names(self) -> list[str]:
        return [self.classes[index] for index in target_classes(len(self.classes))]

    @property
    def targets(self) -> Array:
        """A row of +1 and -1 per two-class problem."""
        positives = np.array(target_classes(len(self.classes)))
        return np.where(self.labels == positives[:, None], 1.0, -1.0)


def target_classes(n_classes: int) -> range:
    """The classes that are scored against the rest: the positive one of two, or else each."""
    return range(1 if n_classes == 2 else 0, n_classes)
