"""An image held in memory, with its place in the world."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid
from neurofuse.io.images import Image


@dataclass(frozen=True)
class Volume:
    values: Array
    """x, y, z, and then time if there is any."""
    affine: Array
    """From voxel indices to RAS millimetres."""

    @property
    def grid(self) -> Grid:
        return Grid.of(self.values.shape[:3], self.affine)

    def at(self, positions: Array, order: int = 1, outside: float = np.nan) -> Array:
        """Interpolate a 3D volume at millimetre positions, whose first axis has length 3.

        The field of view reaches half a voxel beyond the outermost centres.
        """
        from scipy.ndimage import map_coordinates

        indices = transformed(np.linalg.inv(self.affine), positions)
        values = map_coordinates(self.values, indices, np.float32, order, mode="nearest")
        for along, length in zip(indices, self.values.shape, strict=True):
            values[(along < -0.5) | (along > length - 0.5)] = outside
        return values


def transformed(matrix: Array, positions: Array) -> Array:
    """Apply a 4 by 4 matrix to positions whose first axis has length 3."""
    flat = matrix[:3, :3] @ positions.reshape(3, -1) + matrix[:3, 3:]
    return flat.reshape(positions.shape)


def voxel_positions(grid: Grid) -> Array:
    """The millimetre position of every voxel: 3 by x, y and z."""
    return transformed(grid.affine, np.indices(grid.shape, float))


def volumes_of(image: Image) -> Iterator[Volume]:
    """A file's 3D volumes in turn, scaled, as float32."""
    for stored in image.stored_volumes():
        values = image.grid.box(image.scaled(stored)).astype(np.float32)
        yield Volume(values, image.grid.affine)
