"""Moving a scan until a tissue model explains it best, by Gauss-Newton least squares."""

from dataclasses import dataclass

import numpy as np

from neurofuse.data import Array
from neurofuse.preprocess.rigid import about, displacement_mm, rigid_derivatives, rigid_matrix
from neurofuse.preprocess.tissue_model import TissueModel, smooth_terms
from neurofuse.preprocess.volume import transformed

TEMPLATE_SIZE = 1.08
"""The template's length over that of a typical brain."""

_MOST_STEPS = 30
_OUTLIER_MEDIANS = 5
_STRAIN_AXES = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))
# How heads vary in stretch and shear. It settles what a thin slab leaves open.
_STRAIN_SD = np.repeat([0.06, 0.02], 3)
# Neighbouring residuals are alike, so the points weigh against that prior as only this many.
_INDEPENDENT_POINTS = 500


@dataclass(frozen=True)
class Fit:
    matrix: Array
    """From the scan's millimetres to the T1's."""
    explained: float
    """The share of the variance at the points."""


def fit_model(
    model: TissueModel,
    points: Array,
    values: Array,
    start: Array,
    settled_mm: float,
    affine: bool = False,
    gain_degree: int = 0,
) -> Fit:
    """`values` are the scan's at `points`. A gain also makes outliers, like lesions, count less."""
    matrix, terms = start, smooth_terms(points, gain_degree)
    gain, trust, explained = np.ones(len(values)), np.ones(len(values)), 0.0
    for _ in range(_MOST_STEPS):
        positions = transformed(matrix, points)
        shares, centre = model.shares(positions), positions.mean(axis=1)
        brightness = solve(shares * gain, values, trust)
        mixture = brightness @ shares
        errors = values - gain * mixture
        explained = 1 - errors.var() / values.var()
        if explained < 1e-6:
            break
        if gain_degree:
            usual = _OUTLIER_MEDIANS * np.median(np.abs(errors)) + 0.05 * values.std()
            trust = 1 / (1 + (errors / usual) ** 2)
        offsets, slopes = positions - centre[:, None], gain * model.gradients(brightness, positions)
        moves = rigid_derivatives(offsets, slopes)
        if affine:
            strains = [offsets[a] * slopes[b] + offsets[b] * slopes[a] for a, b in _STRAIN_AXES]
            moves = np.vstack([moves, np.array(strains) / np.repeat([2, 1], 3)[:, None]])
        design = np.vstack([moves, terms * mixture, shares * gain])
        normal, goal = (design * trust) @ design.T, (design * trust) @ errors
        if affine:
            stiffness = trust @ errors**2 / _INDEPENDENT_POINTS / _STRAIN_SD**2
            normal[6:12, 6:12] += np.diag(stiffness)
            goal[6:12] -= stiffness * _strain(matrix)
        step = _solve_normal(normal, goal)
        gain = np.clip(gain + step[len(moves) : len(moves) + len(terms)] @ terms, 0.2, 5)
        matrix = rigid_matrix(step[:6], centre) @ matrix
        moved_mm = displacement_mm(step[:6])
        if affine:
            matrix = about(centre, _stretch(step[6:12]), np.zeros(3)) @ matrix
            moved_mm += displacement_mm(np.append(np.zeros(3), step[6:9]))
        if moved_mm < settled_mm:
            break
    return Fit(matrix, float(explained))


def solve(design: Array, values: Array, weights: Array | float = 1) -> Array:
    """The least-squares coefficient of each row of the design."""
    weighted = design * weights
    return _solve_normal(weighted @ design.T, weighted @ values)


def _solve_normal(normal: Array, goal: Array) -> Array:
    """A class that is absent, as the scalp of a stripped T1 is, gets zero."""
    sizes = np.sqrt(normal.diagonal()) + 1e-6
    return np.linalg.lstsq(normal / np.outer(sizes, sizes), goal / sizes, rcond=1e-8)[0] / sizes


def _strain(matrix: Array) -> Array:
    """How far the matrix stretches and shears from a typical head, in the template's axes."""
    axes, sizes, _ = np.linalg.svd(matrix[:3, :3])
    strain = axes * np.log(sizes / TEMPLATE_SIZE) @ axes.T
    return np.array([strain[pair] for pair in _STRAIN_AXES])


def _stretch(strain: Array) -> Array:
    linear = np.eye(3)
    for (a, b), size in zip(_STRAIN_AXES, np.clip(strain, -0.1, 0.1), strict=True):
        linear[a, b] = linear[b, a] = (a == b) + size
    return linear
