"""A T1 as a model of any other scan of the head.

The scan is taken to be a blurred mixture of the T1's intensity classes, inside and outside the
brain, under a smooth gain. Each class's brightness is free, so one model serves every contrast.
"""

from itertools import combinations_with_replacement

import numpy as np
from scipy.ndimage import gaussian_filter

from neurofuse.data import Array
from neurofuse.preprocess.blurring import blurred
from neurofuse.preprocess.interpolation import gradients_at, sample
from neurofuse.preprocess.results import Anatomy
from neurofuse.preprocess.volume import Volume

# Intensities over that of white matter: CSF, its border, grey and white; then bone, muscle and fat.
_BRAIN_LEVELS, _OUTER_LEVELS = (0.25, 0.5, 0.72, 1), (0.1, 0.55, 1.2)
_WHITE_PERCENTILE = 85
# The scan's own blur is unknown. A wider copy of the brain's outline lets the fit absorb it.
_HALO_SIGMA_MM = 5


class TissueModel:
    """The classes at one blur. Positions are 3 by n, in the T1's millimetres."""

    def __init__(self, classes: list[Volume], sigma_mm: float) -> None:
        self._classes = [blurred(volume, sigma_mm) for volume in classes]

    def shares(self, positions: Array) -> Array:
        """Class by position. The last class is the background, which is everywhere."""
        shares = [sample(volume, positions) for volume in self._classes]
        return np.nan_to_num([*shares, np.ones(positions.shape[1])])

    def gradients(self, brightness: Array, positions: Array) -> Array:
        """Of the mixture in which each class has this brightness."""
        weights = brightness[:-1].astype(np.float32)
        mixed = sum(w * volume.values for w, volume in zip(weights, self._classes, strict=True))
        return gradients_at(Volume(np.asarray(mixed), self._classes[0].affine), positions)


def intensity_classes(anatomy: Anatomy) -> list[Volume]:
    brain = anatomy.brain.values > 0.5
    head = np.nan_to_num(anatomy.head.values)
    relative = head / np.percentile(head[brain], _WHITE_PERCENTILE)
    inner = [brain * share for share in _memberships(relative, _BRAIN_LEVELS)]
    outer = [~brain * share for share in _memberships(relative, _OUTER_LEVELS)[1:]]
    halo = brain_halo(anatomy).values
    return [Volume(share, anatomy.head.affine) for share in (*inner, *outer, halo)]


def brain_halo(anatomy: Anatomy) -> Volume:
    """The blurred mask: 0.5 at the brain's surface, 0.02 a centimetre out and 0.98 one in."""
    brain = (anatomy.brain.values > 0.5).astype(np.float32)
    halo = gaussian_filter(brain, _HALO_SIGMA_MM / anatomy.brain.grid.voxel_mm)
    return Volume(np.asfortranarray(halo), anatomy.brain.affine)


def smooth_terms(positions: Array, degree: int) -> Array:
    """The polynomials of position up to a degree, without the constant."""
    scaled = (positions - positions.mean(axis=1, keepdims=True)) / 100
    products = (combinations_with_replacement(scaled, n + 1) for n in range(degree))
    terms = [np.prod(axes, axis=0) for of_degree in products for axes in of_degree]
    return np.reshape(terms, (len(terms), positions.shape[1]))


def _memberships(values: Array, levels: tuple[float, ...]) -> list[Array]:
    return [np.interp(values, levels, peak).astype(np.float32) for peak in np.eye(len(levels))]
