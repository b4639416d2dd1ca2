"""Where an image's voxels lie in the world."""

import math
from dataclasses import dataclass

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

    def upright_voxels(self) -> tuple["Grid", Array]:
        """This grid with axes running right, forward and up, and its voxels' flat indices here."""
        from nibabel.orientations import apply_orientation, inv_ornt_aff, io_orientation

        turn = io_orientation(self.affine)
        box = apply_orientation(self.box(np.arange(self.size, dtype=np.int32)), turn)
        upright = Grid.of(box.shape, self.affine @ inv_ornt_aff(turn, self.shape))
        return upright, box.ravel(order="F")

    def positions(self, indices: Array) -> Array:
        """The millimetre coordinates of voxels. Both are 3 by n."""
        return self.affine[:3, :3] @ indices + self.affine[:3, 3:]

    def centres(self, voxels: Array) -> Array:
        """The same, for flat indices."""
        return self.positions(np.array(np.unravel_index(voxels, self.shape, order="F"), float))

    def nearest(self, positions: Array) -> tuple[Array, Array]:
        """Which of 3 by n positions are in view, and the flat index of the voxel at each such."""
        inverse = np.linalg.inv(self.affine)
        indices = inverse[:3, :3] @ positions + inverse[:3, 3:]
        # Ties go right, forward and up, whichever way the axes are stored.
        steps = self.affine[:3, :3]
        forward = np.sign(steps[np.abs(steps).argmax(axis=0), range(3)])
        indices = np.floor(indices + (0.5 + _TIE_NUDGE * forward)[:, None]).astype(np.intp)
        inside = (indices >= 0) & (indices < np.array(self.shape)[:, None])
        in_view = np.asarray(inside.all(axis=0))
        return in_view, np.ravel_multi_index(tuple(indices[:, in_view]), self.shape, order="F")
