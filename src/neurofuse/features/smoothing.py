"""Gaussian smoothing that missing voxels take no part in."""

import math

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid

_FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))


class Smoother:
    """Gives each present voxel the weighted mean of the present voxels around it."""

    def __init__(self, grid: Grid, fwhm_mm: float) -> None:
        self._grid, self._sigmas = grid, fwhm_mm / _FWHM_PER_SIGMA / grid.voxel_mm
        self._present = self._weights = np.empty(0)

    def __call__(self, volume: Array, present: Array) -> Array:
        """Missing voxels keep their value."""
        if not np.array_equal(present, self._present):  # A series mostly has one mask throughout.
            self._present, self._weights = present, self._blur(present)
        blurred = self._blur(np.where(present, volume, 0))
        return np.divide(blurred, self._weights, out=volume.astype(float), where=present)

    def _blur(self, volume: Array) -> Array:
        from scipy.ndimage import gaussian_filter

        box = self._grid.box(volume.astype(float)).T
        return gaussian_filter(box, self._sigmas[::-1], mode="constant").ravel()
