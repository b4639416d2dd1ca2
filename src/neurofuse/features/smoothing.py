"""Gaussian smoothing that missing voxels take no part in."""

import math
from functools import reduce

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid

_FWHM_PER_SIGMA = math.sqrt(8 * math.log(2))
_BLOCK = 32


class Smoother:
    """Gives each present voxel the weighted mean of the present voxels around it."""

    def __init__(self, grid: Grid, fwhm_mm: float) -> None:
        sigmas = fwhm_mm / _FWHM_PER_SIGMA / grid.voxel_mm
        self._matrices = list(map(_blurring_matrix, grid.shape, sigmas))[::-1]
        self._present = self._weights = np.empty(0)

    def __call__(self, volume: Array, present: Array) -> Array:
        """Missing voxels keep their value."""
        if not np.array_equal(present, self._present):  # A series mostly has one mask throughout.
            self._present, self._weights = present, self._weights_of(present)
        values = np.zeros(len(volume))
        np.copyto(values, volume, where=present)
        values = self._blurred(values)
        np.divide(values, self._weights, out=values, where=present)
        np.copyto(values, volume, where=~present)
        return values

    def _weights_of(self, present: Array) -> Array:
        if present.all():
            return reduce(np.kron, (matrix.sum(axis=0) for matrix in self._matrices))
        return self._blurred(present.astype(float))

    def _blurred(self, volume: Array) -> Array:
        """It overwrites the volume. BLAS is two or three times as fast as scipy's filter."""
        blurred = np.empty_like(volume)
        # Each pass blurs the slowest axis and makes it the fastest, so three restore the order.
        for matrix in self._matrices:
            lines, result = volume.reshape(len(matrix), -1).T, blurred.reshape(-1, len(matrix))
            for start in range(0, len(matrix), _BLOCK):
                block = slice(start, start + _BLOCK)
                first, last = np.flatnonzero(matrix[:, block].any(axis=1))[[0, -1]]
                band = slice(first, last + 1)
                np.matmul(lines[:, band], matrix[band, block], out=result[:, block])
            volume, blurred = blurred, volume
        return volume


def _blurring_matrix(length: int, sigma: float) -> Array:
    """Banded: what each voxel of a line gives to each."""
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(np.eye(length), sigma, mode="constant")
