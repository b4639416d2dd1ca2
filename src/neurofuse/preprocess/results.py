"""What preprocessing hands on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from neurofuse.data import Array, Quality
from neurofuse.io.grids import Grid
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.volume import Volume


@dataclass(frozen=True)
class Anatomy:
    """A person's T1, which their other scans are registered to."""

    head: Volume
    """In the scan's own space, free of bias, at no finer than about 2 mm."""
    brain: Volume
    """A mask on the same grid."""
    placement: Placement
    grey: Volume
    """Like `white` and `csf`: the tissue's share of each voxel, in template space, unmodulated."""
    white: Volume
    csf: Volume


@dataclass(frozen=True)
class Run:
    """A series in template space. Only voxels near the brain are held, which halves its size."""

    grid: Grid
    voxels: Array
    """Flat indices."""
    values: Array
    """Time by voxel."""


@dataclass(frozen=True)
class Preprocessed:
    """One scan in template space. It is stored, and then read like any template-space scan."""

    images: Mapping[str, Volume | Run]
    """By file role. `path` is the main one. NaN is missing."""
    reference: Volume
    """A 3D image in the scan's own space, for the quality picture."""
    placement: Placement
    quality: Quality = field(default_factory=dict)
    flags: tuple[str, ...] = ()
    sidecar: Mapping[str, Any] = field(default_factory=dict)
    """Stored under the role `sidecar`. Nothing else from the scan's own metadata is kept."""
    confounds: Mapping[str, Array] = field(default_factory=dict)
    """Stored under the role `confounds`: a column per name, a row per volume."""
    anatomy: Anatomy | None = None
