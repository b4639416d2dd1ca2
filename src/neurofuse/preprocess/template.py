"""The bundled Colin27 head, on which AAL was drawn."""

from functools import cache

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid
from neurofuse.io.images import open_image
from neurofuse.paths import WORKFLOW
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.results import Anatomy
from neurofuse.preprocess.volume import Volume, volumes_of, voxel_positions

# The brain, and at least 8 mm around AAL-116.
_LOWEST_MM, _HIGHEST_MM = np.array([-82, -114, -72]), np.array([82, 84, 92])


@cache
def template() -> Anatomy:
    """At 2 mm, all on one grid. Its arrays are shared, and so read-only."""
    head, brain, grey, white, csf = map(_bundled, ("head", "brain", "grey", "white", "csf"))
    mask = Volume(brain.values > 0.5, brain.affine)
    for volume in (head, mask, grey, white, csf):
        volume.values.flags.writeable = False
    return Anatomy(head, mask, Placement(np.eye(4)), grey, white, csf)


def template_grid(mm: float) -> Grid:
    """A RAS grid over the template's brain, with a voxel centred on the origin."""
    first, last = np.floor(_LOWEST_MM / mm), np.ceil(_HIGHEST_MM / mm)
    affine = np.diag([mm, mm, mm, 1.0])
    affine[:3, 3] = first * mm
    return Grid.of(tuple(last - first + 1), affine)


GRID = template_grid(2)
"""Where a T1's warp and tissue maps lie."""


def on_grid(volume: Volume) -> Array:
    """The values of one of the template's own volumes, cut down to GRID."""
    return volume.at(voxel_positions(GRID), order=0, outside=0)


@cache
def brain_depth() -> Array:
    """On GRID: millimetres inside the template brain's surface, negative outside it."""
    from scipy.ndimage import distance_transform_edt

    brain = on_grid(template().brain) > 0
    inside, outside = (distance_transform_edt(part, GRID.voxel_mm) for part in (brain, ~brain))
    half_voxel = GRID.voxel_mm[0] / 2
    return np.where(brain, inside - half_voxel, half_voxel - outside)


def _bundled(name: str) -> Volume:
    (volume,) = volumes_of(open_image(WORKFLOW / "atlases" / "colin27" / f"{name}.nii.gz"))
    return volume
