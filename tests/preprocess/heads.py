"""T1 scans with a known answer, made from the bundled template, and ways to disturb a scan."""

from functools import cache

import numpy as np
from scipy.ndimage import binary_closing, binary_fill_holes

from neurofuse.preprocess.rigid import rigid_matrix
from neurofuse.preprocess.t1 import preprocess_t1
from neurofuse.preprocess.template import GRID, template
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions
from tests.phantoms import AAL116

SHRINK = 0.9
TO_SCAN = rigid_matrix(np.array([8, 25, -30, 0.15, 0, -0.1]), np.zeros(3)) @ np.diag(
    [SHRINK, SHRINK, SHRINK, 1]
)


def scanned(values):
    """Template voxels as a smaller head, off centre and askew, with noise."""
    noise = np.random.default_rng(0).normal(0, 2, values.shape)
    return Volume(np.abs(values + noise * (values > 0)), TO_SCAN @ template().head.affine)


@cache
def plain_result():
    return preprocess_t1(scanned(template().head.values))


def regional_ml(result):
    regions = AAL116.regions.on(GRID)
    sums = regions.sums(result.images["path"].values.ravel("F")[regions.voxels])
    return sums / regions.sizes * AAL116.regions.volumes_ml


def median_change(result, baseline):
    return np.median(np.abs(regional_ml(result) / regional_ml(baseline) - 1))


def movement(scan, shift=(0, 0, 0), degrees=(0, 0, 0)):
    middle = voxel_positions(scan.grid).mean(axis=(1, 2, 3))
    return rigid_matrix(np.append(shift, np.radians(degrees)), middle)


def moved(scan, **how):
    """Only the header changes."""
    return Volume(scan.values, movement(scan, **how) @ scan.affine)


def resampled(scan, **how):
    """The head moves within its grid, which also blurs it."""
    positions = transformed(movement(scan, **how), voxel_positions(scan.grid))
    return Volume(scan.at(positions, outside=0), scan.affine)


def reoriented(scan):
    swap = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [-1, 0, 0, scan.grid.shape[2] - 1], [0, 0, 0, 1]])
    return Volume(scan.values[..., ::-1].transpose(2, 0, 1), scan.affine @ swap)


def biased(scan):
    """A gain that is no polynomial, and more than doubles across the brain."""
    positions = voxel_positions(scan.grid)
    x, y, z = (positions - positions.mean(axis=(1, 2, 3), keepdims=True)) / 90
    return Volume(scan.values * np.exp(0.4 * x - 0.3 * y**2 + 0.3 * np.sin(2 * z)), scan.affine)


def t2_like(scan):
    head = binary_fill_holes(binary_closing(scan.values > 0.7 * scan.values.mean(), iterations=3))
    brightest = np.quantile(scan.values[head], 0.99)
    return Volume(np.maximum(brightest - scan.values, 0) * head, scan.affine)


def halved(scan, axis, side):
    """Zero on one side of the middle of what is bright."""
    along = voxel_positions(scan.grid)[axis]
    middle = np.average(along, weights=scan.values)
    return Volume(scan.values * (side * (along - middle) > 0), scan.affine)


def topless(scan, height, filling):
    """With nothing above a height in millimetres, but not zeros either."""
    above = voxel_positions(scan.grid)[2] - height
    tissue = np.median(scan.values[scan.values > scan.values.mean()])
    noise = np.random.default_rng(0).rayleigh(0.08 * tissue, above.shape)
    values = {
        "offset": np.where(above > 0, 0, scan.values) + 1,
        "noise": np.where(above > 0, noise, scan.values),
        "fade": scan.values / (1 + np.exp(above / 3)),
    }
    return Volume(values[filling], scan.affine)


def crown_mm(result):
    brain = result.anatomy.brain
    return voxel_positions(brain.grid)[2][brain.values].max()
