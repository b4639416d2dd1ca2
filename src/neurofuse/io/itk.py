"""Volumes as SimpleITK holds them."""

from typing import Any

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid

RAS_TO_LPS = np.array([-1.0, -1.0, 1.0])


def itk_image(box: Array, grid: Grid) -> Any:
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(np.ascontiguousarray(box.T))
    to_lps = RAS_TO_LPS[:, None] * grid.affine[:3]
    image.SetSpacing(grid.voxel_mm.tolist())
    image.SetOrigin(to_lps[:, 3].tolist())
    image.SetDirection((to_lps[:, :3] / grid.voxel_mm).ravel().tolist())
    return image
