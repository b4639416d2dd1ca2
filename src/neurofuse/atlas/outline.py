"""The solid brain that an atlas's regions enclose."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from neurofuse.atlas.regions import Regions
from neurofuse.data import Array
from neurofuse.io.grids import Grid

_STEPS_ACROSS = 45
_MARGIN_STEPS = 12
# In steps, which are 4 mm for an adult brain.
_GAPS_CLOSED, _RIM_DEPTH, _SURROUNDINGS = 5, 2, 5


@dataclass(frozen=True, eq=False)
class Outline:
    """Each part is one region on the same coarse grid."""

    brain: Regions
    core: Regions
    """The brain without its outer centimetre."""
    surroundings: Regions
    """The brain and the two centimetres around it."""

    @property
    def nested(self) -> tuple[Regions, Regions, Regions]:
        """Each lies within the next."""
        return self.core, self.brain, self.surroundings


@lru_cache(maxsize=8)
def outline_of(regions: Regions) -> Outline:
    from scipy.ndimage import binary_fill_holes, distance_transform_edt

    grid = _coarse_grid(regions.grid.centres(regions.voxels[:: 1 + len(regions.voxels) // 50_000]))
    labelled = grid.box(regions.resampled(grid) > 0)
    swollen = binary_fill_holes(distance_transform_edt(~labelled) <= _GAPS_CLOSED)
    depth = distance_transform_edt(swollen) - _GAPS_CLOSED
    parts = (labelled | (depth > 0), depth > _RIM_DEPTH, depth > -_SURROUNDINGS)
    return Outline(*(Regions(grid, part.ravel(order="F"), 1) for part in parts))


def _coarse_grid(positions: Array) -> Grid:
    low, extent = positions.min(axis=1), np.ptp(positions, axis=1)
    step = max(extent.max(), 1.0) / _STEPS_ACROSS
    affine = np.diag([step, step, step, 1.0])
    affine[:3, 3] = low - _MARGIN_STEPS * step
    return Grid.of(tuple(np.ceil(extent / step) + 2 * _MARGIN_STEPS), affine)
