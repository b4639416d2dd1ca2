"""Larger voxels that hold the mean of the smaller ones, so that totals are kept."""

import numpy as np

from neurofuse.preprocess.volume import Volume

_NEAR_ENOUGH = 0.85


def averaged(volume: Volume, mm: float) -> Volume:
    """Over the same field of view, with voxels of about `mm` along each axis that was finer."""
    values, affine = volume.values.astype(np.float32, copy=False), volume.affine.astype(float)
    for axis, own_mm in enumerate(volume.grid.voxel_mm):
        if own_mm > _NEAR_ENOUGH * mm:
            continue
        length = values.shape[axis]
        edges, step = np.linspace(0, length, max(1, round(length * own_mm / mm)) + 1, retstep=True)
        overlaps = np.diff(np.clip(edges[:, None] - np.arange(length), 0, 1), axis=0)
        weights = (overlaps / step).astype(np.float32)
        values = np.moveaxis(np.tensordot(weights, values, (1, axis)), 0, axis)
        affine[:3, 3] += (step - 1) / 2 * affine[:3, axis]
        affine[:3, axis] *= step
    return Volume(values, affine)
