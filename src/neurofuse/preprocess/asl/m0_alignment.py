"""Registering M0 to the series, whose contrast differs if it is suppressed or subtracted."""

import numpy as np

from neurofuse.data import Array
from neurofuse.preprocess.asl.series import bright_voxels
from neurofuse.preprocess.blurring import blurred
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.model_fit import fit_model
from neurofuse.preprocess.tissue_model import TissueModel
from neurofuse.preprocess.volume import Volume, transformed

_SIGMAS_MM = (7, 3)
_POINTS = 30_000
_PERCENTILES = (5, 30, 60, 90, 99.9)
_LEAST_EXPLAINED = 0.5


def align_m0(m0: Volume, series: Volume) -> Array | None:
    """The matrix from the series' millimetres to M0's, or None if the two do not match."""
    values = np.nan_to_num(m0.values)
    levels = np.unique([0, *np.percentile(values[bright_voxels(m0)], _PERCENTILES)])
    # Any mixture of these ramps is a piecewise linear function of M0.
    ramps = [np.clip(values / level, None, 1) for level in levels[1:]]
    classes = [Volume(ramp, m0.affine) for ramp in ramps]
    last = np.array(series.values.shape) - 1
    indices = np.random.default_rng(0).uniform(0, last, (_POINTS, 3)).T
    points, matrix = transformed(series.affine, indices), np.eye(4)
    for sigma in _SIGMAS_MM:
        seen = points[:, _well_inside(m0, transformed(matrix, points))]
        signal = sample(blurred(series, sigma), seen)
        seen, signal = seen[:, np.isfinite(signal)], signal[np.isfinite(signal)]
        if len(signal) < _POINTS / 20 or not signal.std():
            return None
        model = TissueModel(classes, sigma)
        fit = fit_model(model, seen, signal / signal.std(), matrix, sigma / 200, gain_degree=2)
        matrix = fit.matrix
    return matrix if fit.explained >= _LEAST_EXPLAINED else None


def _well_inside(volume: Volume, positions: Array) -> Array:
    """The end of a slab is no edge of the head."""
    indices = transformed(np.linalg.inv(volume.affine), positions)
    return ((indices > 1) & (indices < np.array(volume.values.shape)[:, None] - 2)).all(axis=0)
