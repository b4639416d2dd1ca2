"""The smooth gain that a scanner's coils lay over a T1."""

from dataclasses import dataclass

import numpy as np
from nibabel.affines import from_matvec
from numpy.polynomial.polynomial import polyval3d, polyvander3d
from scipy.ndimage import zoom

from neurofuse.data import Array
from neurofuse.preprocess.tissues import expected_shares, pure_intensities
from neurofuse.preprocess.volume import Volume, transformed

_DEGREE = 4
_POWERS = np.indices([_DEGREE + 1] * 3).sum(axis=0) <= _DEGREE
"""Bounding the total degree makes the fit the same however the head is turned."""
_RADIUS_MM = 70
_OUTLYING_LOG_RATIOS = (np.inf, 0.3, 0.2, 0.1, 0.1, 0.1, 0.1, 0.1)
"""One per round. Under a strong bias, everything looks outlying at first."""
_WHITE_WEIGHT = 3
"""Against grey matter, which is thinner and so more often misplaced."""
_EVERY_NTH = 3
_NODE_MM = 5


@dataclass(frozen=True)
class Bias:
    """The exponential of a polynomial in the scan's millimetres."""

    to_unit: Array
    """The matrix that brings the brain to about -1 to 1."""
    coefficients: Array
    limits: tuple[float, float]
    """Of the polynomial within the brain, beyond which it would soar."""

    def at(self, positions: Array) -> Array:
        x, y, z = transformed(self.to_unit, positions)
        return np.exp(np.clip(polyval3d(x, y, z, self.coefficients), *self.limits))

    def removed_from(self, scan: Volume) -> Volume:
        shape = np.array(scan.values.shape)
        nodes = np.ceil(shape * scan.grid.voxel_mm / _NODE_MM).astype(int) + 1
        indices = np.indices(nodes) * ((shape - 1) / (nodes - 1))[:, None, None, None]
        gain = self.at(transformed(scan.affine, indices))
        return Volume(
            scan.values / zoom(gain, shape / nodes, np.float32, 1, "nearest"), scan.affine
        )


def fit_bias(intensities: Array, positions: Array) -> Bias:
    """A robust fit of a registered scan to the template's tissues, each with a free brightness.

    `intensities` is on GRID, with NaN for missing, and was read at `positions` in the scan.
    """
    usable = (expected_shares().sum(axis=0) > 0.9) & (intensities > 0)
    chosen = tuple(np.argwhere(usable)[::_EVERY_NTH].T)
    values, points, shares = (
        intensities[chosen],
        positions[:, *chosen],
        expected_shares()[:, *chosen],
    )
    to_unit = np.linalg.inv(from_matvec(_RADIUS_MM * np.eye(3), points.mean(axis=1)))
    x, y, z = transformed(to_unit, points)
    terms = polyvander3d(x, y, z, [_DEGREE] * 3)[:, _POWERS.ravel()].T
    trust = (shares[0] < 0.1) * (shares[1] ** 2 + _WHITE_WEIGHT * shares[2] ** 2)
    field, coefficients = np.zeros(len(values)), np.zeros(_POWERS.shape)
    for outlying in _OUTLYING_LOG_RATIOS:
        corrected = values / np.exp(field)
        misfit = np.log(corrected / (pure_intensities(corrected, shares) @ shares))
        weighted = terms * (trust / (1 + (misfit / outlying) ** 2) ** 2)
        coefficients[_POWERS] = np.linalg.solve(weighted @ terms.T, weighted @ (field + misfit))
        field = coefficients[_POWERS] @ terms
    return Bias(to_unit, coefficients, (field.min(), field.max()))
