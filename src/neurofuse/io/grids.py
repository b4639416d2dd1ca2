"""Where an image's voxels lie in the world."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neurofuse.data import Array

# Headers hold single precision, so a point halfway between two voxels arrives a little to either
# side. This nudge, in voxels, sends all such points the same way.
_TIE_NUDGE = 1e-3


@dataclass(frozen=True)
class Grid:
    """A shape and a voxel-to-millimetre affine. Equal grids hash alike, so they key caches.

    A volume on a grid is flat, with its first axis fastest, as in a NIfTI file.
    """

    shape: tuple[int, ...]
    matrix: tuple[float, ...]

    @classmethod
    def of(cls, shape: tuple[int, ...], affine: Array) -> "Grid":
        return cls(tuple(map(int, shape)), tuple(np.asarray(affine, float).ravel().tolist()))

    @property
    def affine(self) -> Array:
        return np.reshape(self.matrix, (4, 4))

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def voxel_mm(self) -> Array:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def voxel_ml(self) -> float:
        return abs(float(np.linalg.det(self.affine[:3, :3]))) / 1000

    def box(self, volume: Array) -> Array:
        """A flat volume with its three axes."""
        return volume.reshape(self.shape, order="F")

    def upright(self, box: Array) -> tuple["Grid", Array]:
        """This grid with axes running right, forward and up, and a view of a box turned alike."""
        from nibabel.orientations import apply_orientation, inv_ornt_aff, io_orientation

        turn = io_orientation(self.affine)
        turned = apply_orientation(box, turn)
        return Grid.of(turned.shape, self.affine @ inv_ornt_aff(turn, self.shape)), turned

    def upright_voxels(self) -> tuple["Grid", Array]:
        """The upright grid, and its voxels' flat indices in this one."""
        upright, box = self.upright(self.box(np.arange(self.size, dtype=np.int32)))
        return upright, box.ravel(order="F")

    def positions(self, indices: Array) -> Array:
        """The millimetre coordinates of voxels. Both are 3 by n."""
        return self.affine[:3, :3] @ indices + self.affine[:3, 3:]

    def centres(self, voxels: Array) -> Array:
        """The same, for flat indices."""
        return self.positions(np.array(np.unravel_index(voxels, self.shape, order="F"), float))

    def planes(self) -> Iterator[Array]:
        """The centres of all voxels in order, for one step of the last axis at a time."""
        first = self.centres(np.arange(math.prod(self.shape[:2])))
        return (first + step * self.affine[:3, 2:3] for step in range(self.shape[2]))

    def nearest(self, positions: Array) -> tuple[Array, Array]:
        """Which of 3 by n positions are in view, and the flat index of the voxel at each such."""
        indices = self._to_indices[:, :3] @ positions
        indices += self._to_indices[:, 3:]
        np.floor(indices, out=indices)
        inside = (indices >= 0) & (indices < np.array(self.shape, float)[:, None])
        in_view = np.asarray(inside.all(axis=0))
        flat = np.cumprod([1.0, *self.shape[:2]]) @ indices
        return in_view, flat[in_view].astype(np.intp)

    @cached_property
    def _to_indices(self) -> Array:
        """From millimetres to indices that are still to be rounded down."""
        steps, matrix = self.affine[:3, :3], np.linalg.inv(self.affine)[:3]
        # Ties go right, forward and up, whichever way the axes are stored.
        forward = np.sign(steps[np.abs(steps).argmax(axis=0), range(3)])
        matrix[:, 3] += 0.5 + _TIE_NUDGE * forward
        return matrix
