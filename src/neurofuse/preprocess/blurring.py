"""Coarse copies of a volume, for registration."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from neurofuse.preprocess.volume import Volume


def blurred(volume: Volume, sigma_mm: float) -> Volume:
    """Smoothed, with missing voxels as zero, and thinned to no finer than the blur calls for."""
    values = np.nan_to_num(volume.values.astype(np.float32), copy=False, posinf=0, neginf=0)
    affine = volume.affine.astype(float)
    for axis, mm in enumerate(volume.grid.voxel_mm):
        step = max(1, int(sigma_mm / mm + 0.01))
        first = (values.shape[axis] - 1) % step // 2
        values = gaussian_filter1d(values, sigma_mm / mm, axis, mode="nearest", truncate=3)
        values = values[(slice(None),) * axis + (slice(first, None, step),)]
        affine[:3, 3] += first * affine[:3, axis]
        affine[:3, axis] *= step
    return Volume(np.asfortranarray(values), affine)
