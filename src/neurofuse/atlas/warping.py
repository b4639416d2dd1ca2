"""Regions carried from their own template to another, by a transform that the user supplies."""

from pathlib import Path

import numpy as np

from neurofuse.atlas.regions import Regions
from neurofuse.errors import UserError
from neurofuse.io.grids import Grid
from neurofuse.io.itk import itk_image

_MARGIN_MM = 20


def warped(regions: Regions, transform: Path) -> Regions:
    """`transform` is the ITK file with which antsApplyTransforms would resample the atlas."""
    import SimpleITK as sitk

    try:
        if transform.name.endswith((".nii", ".nii.gz")):
            moving = sitk.DisplacementFieldTransform(
                sitk.ReadImage(transform, sitk.sitkVectorFloat64)
            )
        else:
            moving = sitk.ReadTransform(transform)
    except RuntimeError:
        raise UserError(
            f"cannot read {transform} as an ITK transform. "
            "Give an ANTs or TemplateFlow file: .h5, .mat, .txt or a displacement field."
        ) from None
    labels = itk_image(regions.grid.box(regions.numbers), regions.grid)
    margin = np.ceil(_MARGIN_MM / regions.grid.voxel_mm).astype(int)
    room = sitk.ConstantPad(labels, margin.tolist(), margin.tolist())
    moved = sitk.GetArrayFromImage(sitk.Resample(labels, room, moving, sitk.sitkNearestNeighbor))
    if not moved.any():
        raise UserError(f"{transform} moves the atlas out of view. Is it for these templates?")
    affine = regions.grid.affine
    affine[:3, 3] -= affine[:3, :3] @ margin
    return Regions(Grid.of(moved.shape[::-1], affine), moved.ravel(), regions.count)
