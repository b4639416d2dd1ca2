"""Compiled trilinear interpolation, for the steps that repeat it hundreds of times a scan."""

from typing import Any

import numpy as np
from numba import njit

from neurofuse.data import Array
from neurofuse.preprocess.volume import Volume
from neurofuse.solvers.compiled import cached_njit


def sample(volume: Volume, positions: Array, matrix: Array | None = None) -> Array:
    """A 3D volume at 3 by n millimetre positions, which `matrix` moves first.

    A position is NaN if the voxel that it lies in is, or if it lies in none. Elsewhere NaN
    neighbours take no part, so a mask neither grows, shrinks nor dims its edge.
    """
    to_indices = np.linalg.inv(volume.affine) @ (np.eye(4) if matrix is None else matrix)
    values = np.asfortranarray(volume.values, np.float32)
    return _sample(values, to_indices, np.ascontiguousarray(positions, float))


def gradients_at(volume: Volume, positions: Array) -> Array:
    """The change per millimetre along x, y and z, and zero where it is unknown."""
    steps = volume.affine[:3, :3]
    halves = steps.T[..., None] / 2
    changes = [sample(volume, positions + h) - sample(volume, positions - h) for h in halves]
    return np.linalg.inv(steps).T @ np.nan_to_num(changes)


@cached_njit(error_model="numpy")
def _sample(values: Array, to_indices: Array, positions: Array) -> Array:
    nx, ny, nz = values.shape
    sampled = np.full(positions.shape[1], np.nan, np.float32)
    for point in range(len(sampled)):
        x, y, z = _moved(to_indices, positions, point)
        if not (-0.5 <= x <= nx - 0.5 and -0.5 <= y <= ny - 0.5 and -0.5 <= z <= nz - 0.5):
            continue
        i, i1, u = _between(x, nx)
        j, j1, v = _between(y, ny)
        k, k1, w = _between(z, nz)
        near = (values[i, j, k], values[i1, j, k], values[i, j1, k], values[i1, j1, k])
        far = (values[i, j, k1], values[i1, j, k1], values[i, j1, k1], values[i1, j1, k1])
        sampled[point] = _mix(_mix_square(near, u, v), _mix_square(far, u, v), w)
    return sampled


@njit
def _mix_square(corners: tuple[Any, ...], u: float, v: float) -> float:
    return _mix(_mix(corners[0], corners[1], u), _mix(corners[2], corners[3], u), v)


@njit
def _mix(low: float, high: float, way: float) -> float:
    """Beside a NaN, the nearer of the two."""
    mixed = low + way * (high - low)
    if np.isnan(mixed):
        return high if way > 0.5 else low
    return mixed


@njit
def _moved(matrix: Array, positions: Array, point: int) -> tuple[float, float, float]:
    x, y, z = positions[0, point], positions[1, point], positions[2, point]
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3],
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3],
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3],
    )


@njit
def _between(index: float, length: int) -> tuple[np.uint32, np.uint32, float]:
    """The voxels on either side, and how far along the way from one to the other."""
    index = min(max(index, 0.0), length - 1.0)
    low = int(index)
    return np.uint32(low), np.uint32(min(low + 1, length - 1)), index - low
