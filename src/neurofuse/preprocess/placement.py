"""Where each point of the template lies in one scan."""

from dataclasses import dataclass, replace

import numpy as np

from neurofuse.data import Array
from neurofuse.io.grids import Grid
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions

_INVERSION_ROUNDS = 20


@dataclass(frozen=True)
class Placement:
    """The template's point p lies at matrix @ (p + displacement(p)), all in RAS millimetres."""

    matrix: Array
    displacement: Volume | None = None
    """Its last axis holds x, y and z."""

    def then(self, matrix: Array) -> "Placement":
        """On into another scan, given the matrix from this scan's millimetres to that one's."""
        return replace(self, matrix=matrix @ self.matrix)

    def to_scan(self, positions: Array) -> Array:
        return transformed(self.matrix, positions + self._shift(positions))

    def to_template(self, positions: Array) -> Array:
        """The inverse, by damped fixed-point iteration. It is meant for pictures."""
        goal = found = transformed(np.linalg.inv(self.matrix), positions)
        for _ in range(_INVERSION_ROUNDS):
            found = found + (goal - found - self._shift(found)) / 2
        return found

    def pull(self, scan: Volume, onto: Grid) -> Volume:
        """A 3D scan on a grid of the template, and NaN outside its field of view."""
        return Volume(scan.at(self.to_scan(voxel_positions(onto))), onto.affine)

    def _shift(self, positions: Array) -> Array:
        if (field := self.displacement) is None:
            return np.zeros_like(positions)
        parts = (Volume(field.values[..., axis], field.affine) for axis in range(3))
        return np.array([part.at(positions, outside=0) for part in parts])
