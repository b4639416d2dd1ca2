"""A schematic brain on one grid, to paint regional values on and save as NIfTI."""

from pathlib import Path

import nibabel as nib
import numpy as np
from scipy.ndimage import gaussian_filter

from neurofuse.atlas.loading import bundled_atlas
from neurofuse.atlas.outline import outline_of
from neurofuse.data import Array
from neurofuse.io.grids import Grid
from neurofuse.io.saving import save_image

_FIELD_OF_VIEW_MM = np.array([[-78, 78], [-112, 80], [-68, 88]])


class Canvas:
    def __init__(self, axes: str, voxel_mm: tuple[float, float, float]) -> None:
        """`axes` says where each stored axis points, as in RAS."""
        shape, affine = [], np.diag([0.0, 0, 0, 1])
        for stored, (world, sign) in enumerate(nib.orientations.axcodes2ornt(axes).astype(int)):
            low, high = _FIELD_OF_VIEW_MM[world]
            shape.append(int((high - low) // voxel_mm[stored]) + 1)
            affine[world, [stored, 3]] = sign * voxel_mm[stored], low if sign > 0 else high
        self.grid = Grid.of(tuple(shape), affine)
        aal = bundled_atlas("aal116").regions
        self.numbers = aal.resampled(self.grid)
        self.brain = outline_of(aal).brain.resampled(self.grid) | (self.numbers > 0)

    def anatomy(self, grey: float, white: float, blur_mm: float) -> Array:
        """The same for everyone: one level in the regions, another between them, and a blur."""
        sharp = self.grid.box(np.where(self.numbers > 0, grey, white * self.brain))
        return gaussian_filter(sharp, blur_mm / self.grid.voxel_mm).ravel(order="F")

    def painted(self, factors: Array) -> Array:
        """Each region's factor at its voxels, and 1 elsewhere."""
        return np.append(1, factors)[self.numbers]

    def save(self, path: Path, stored: Array, slope: float = 1, tr: float | None = None) -> None:
        """`stored` is one flat volume, or one per row."""
        voxels = stored.T.reshape(self.grid.shape + stored.shape[:-1], order="F")
        save_image(path, voxels, self.grid.affine, slope, tr)
