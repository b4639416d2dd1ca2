"""Head motion between volumes of like contrast, by Gauss-Newton least squares.

Each step is solved as a movement of the reference, so its derivatives are computed only once.
"""

from collections.abc import Iterable

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.blurring import blurred
from neurofuse.preprocess.interpolation import gradients_at, sample
from neurofuse.preprocess.rigid import (
    displacement_mm,
    rigid_derivatives,
    rigid_matrix,
    rigid_parameters,
)
from neurofuse.preprocess.volume import Volume, transformed

_CANDIDATES, _POINTS = 60_000, 12_000
_MOST_STEPS = 60
_SETTLED_MM = 0.01
# Until steps are this small, large residuals are misalignment, and not outliers.
_NEAR_MM = 0.5
_OUTLIER_MEDIANS = 4
# A volume that correlates less with the reference has too little of the head to go by.
_LEAST_CORRELATION = 0.3


class Realigner:
    """Finds the reference's head in other volumes, whatever their grid, gain and offset."""

    def __init__(self, reference: Volume, sigma_mm: float = 2.5) -> None:
        """Noisy volumes do better with a wider blur, `sigma_mm`."""
        self._sigma_mm = sigma_mm
        smooth = blurred(reference, sigma_mm)
        self._points, gradients = _steepest_points(smooth)
        self.centre: Array = self._points.mean(axis=1)
        """The middle of the head, which `parameters` turn about."""
        values = sample(smooth, self._points)
        offsets = self._points - self.centre[:, None]
        # A gain that slopes across the head would otherwise pass for a shift.
        gains = [values - values.mean(), *(offsets / 100 * values)]
        design = np.vstack([rigid_derivatives(offsets, gradients), gains]) / values.std()
        self._design = np.vstack([design, np.ones(len(values))])

    def fit(self, volume: Volume, start: Array | None = None) -> Array:
        """The matrix from the reference's millimetres to the volume's.

        A volume that does not show the head, such as a blank one, stays at `start`.
        """
        matrix = start = np.eye(4) if start is None else start
        smooth, moved_mm = blurred(volume, self._sigma_mm), np.inf
        trust = np.ones(self._points.shape[1])
        for _ in range(_MOST_STEPS):
            values = np.nan_to_num(sample(smooth, self._points, matrix))
            in_view = _fade_at_edges(smooth, self._points, matrix)
            weighted = self._design * (in_view * trust)
            solution = np.linalg.lstsq(weighted @ self._design.T, weighted @ values)[0]
            if (gain := solution[6]) <= 1e-6 * np.abs(values).max():
                return start
            step = solution[:6] / gain
            matrix = matrix @ rigid_matrix(-step, self.centre)
            was_near, moved_mm = moved_mm < _NEAR_MM, float(displacement_mm(step))
            if was_near and moved_mm < _SETTLED_MM:
                break
            if moved_mm < _NEAR_MM:
                errors = np.abs(values - solution @ self._design)
                usual = _OUTLIER_MEDIANS * np.median(errors[in_view > 0]) + 1e-3 * gain
                trust = 1 / (1 + (errors / usual) ** 2)
        return matrix if gain > _LEAST_CORRELATION * values[in_view > 0].std() else start

    def follow(self, volumes: Iterable[Volume]) -> Array:
        """A matrix per volume of a series. Each fit starts where the last one ended."""
        matrices = [np.eye(4)]
        for volume in volumes:
            matrices.append(self.fit(volume, matrices[-1]))
        return np.array(matrices[1:])

    def parameters(self, matrices: Array) -> Array:
        """A row of six per matrix, as `framewise_displacement` takes them."""
        return rigid_parameters(np.asarray(matrices), self.centre)


def _steepest_points(smooth: Volume) -> tuple[Array, Array]:
    """Where the image says most about movement, and its gradients there.

    They lie off the grid: on it, interpolation would blur least at no motion, and bias the fit.
    """
    last = np.array(smooth.values.shape)[:, None] - 1
    margin = np.minimum(1, last / 4)
    indices = np.random.default_rng(0).uniform(margin, last - margin, (3, _CANDIDATES))
    points = transformed(smooth.affine, indices[:, np.argsort(indices[2])])
    gradients = gradients_at(smooth, points)
    steepness = np.linalg.norm(gradients, axis=0)
    if last.min() < 3 or steepness.max() <= 1e-5 * np.abs(smooth.values).max():
        raise UnusableScan(
            "the scan is empty, uniform or only a few slices thick, so it cannot be realigned. "
            "Check that the path names the right file."
        )
    chosen = np.sort(np.argsort(steepness)[-_POINTS:])
    return points[:, chosen], gradients[:, chosen]


def _fade_at_edges(volume: Volume, points: Array, matrix: Array) -> Array:
    """Weights that fall smoothly to zero where points leave the field of view."""
    indices = transformed(np.linalg.inv(volume.affine) @ matrix, points)
    last = np.array(volume.values.shape)[:, None] - 1
    return np.clip(np.minimum(indices, last - indices).min(axis=0) - 0.5, 0, 1)
