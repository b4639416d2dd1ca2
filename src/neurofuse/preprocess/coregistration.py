"""Placing a PET, perfusion or BOLD image: rigidly on the person's T1, or else on the template."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
from scipy.ndimage import median_filter

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.blurring import blurred
from neurofuse.preprocess.interpolation import sample
from neurofuse.preprocess.model_fit import TEMPLATE_SIZE, Fit, fit_model, solve
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.results import Anatomy
from neurofuse.preprocess.rigid import about, rigid_matrix
from neurofuse.preprocess.template import template
from neurofuse.preprocess.tissue_model import (
    TissueModel,
    brain_halo,
    intensity_classes,
    smooth_terms,
)
from neurofuse.preprocess.volume import Volume, transformed

_SEARCH_SIGMA_MM, _SEARCH_POINTS = 7, 2_500
_REFINEMENTS = ((4, 8_000), (2, 30_000))
"""Each one's blur and number of points."""
_MOST_ATTEMPTS = 3
_DISTINCT_MM = 8
_LIFTS_MM, _NODS_RADIANS = (0, -30, 30), (0, -0.4, 0.4)
# Values of the brain's halo: a centimetre outside its surface, and half a centimetre inside.
_NEAR_BRAIN, _DEEP_IN_BRAIN = 0.02, 0.85
_FEWEST_POINTS = 300

# Ovals and turned heads reach a match of about 0.2, and most sound placements 0.33 and more.
_LEAST_MATCH, _GOOD_MATCH, _CERTAIN_MATCH = 0.25, 0.32, 0.5
# An M0 has little contrast between tissues, so less will do where all the rest fits closely.
_LEAST_MATCH_IF_CLOSE, _CLOSELY_EXPLAINED = 0.2, 0.85
_LEAST_EXPLAINED = 0.2
_LEAST_IN_VIEW = 0.25
# Below these, an affine fit strays by several millimetres more than it usually does.
_FIRM_EXPLAINED, _FIRM_IN_VIEW = 0.6, 0.6
_PLAUSIBLE_SIZE = (0.7, 1.15)
_ADVICE = "Check that it shows this person's head, and that its header's orientation is right."


def coregister(
    reference: Volume, anatomy: Anatomy | None
) -> tuple[Placement, dict[str, Any], tuple[str, ...]]:
    """Where the template lies in a 3D image of any contrast, with quality figures and flags."""
    target = anatomy or template()
    registration = _Registration(_tamed(reference), target, affine=anatomy is None)
    attempts = []
    for start in registration.starts()[:_MOST_ATTEMPTS]:
        matrix, quality = registration.refined(start)
        attempts.append((_fault(quality), matrix, quality))
        if not attempts[-1][0] and quality["tissue_match"] >= _GOOD_MATCH:
            break
    fault, matrix, quality = min(attempts, key=lambda a: (bool(a[0]), -a[2]["tissue_match"]))
    if not fault and quality["tissue_match"] < _CERTAIN_MATCH:
        reverse = registration.refined(registration.back_to_front(matrix))[1]
        if reverse["tissue_match"] > quality["tissue_match"]:
            fault = "the scan fits better back to front"
    if fault:
        name = "the T1" if anatomy else "the template"
        raise UnusableScan(f"registration to {name} failed: {fault}. {_ADVICE}")
    route = {"route": "t1" if anatomy else "template"}
    return (
        target.placement.then(np.linalg.inv(matrix)),
        route | quality,
        _doubts(quality, anatomy is None),
    )


class _Registration:
    """Its matrices lead from the scan's millimetres to the target's."""

    def __init__(self, scan: Volume, target: Anatomy, affine: bool) -> None:
        self._scan, self._affine = scan, affine
        self._missing = Volume(_beyond(scan.values != 0), scan.affine)
        self._halo, classes = brain_halo(target), intensity_classes(target)
        self._brain = transformed(self._halo.affine, np.argwhere(self._halo.values > 0.5)[::37].T)
        sigmas = (_SEARCH_SIGMA_MM, *(sigma for sigma, _ in _REFINEMENTS))
        self._models = {sigma: TissueModel(classes, sigma) for sigma in sigmas}

    def starts(self) -> list[Array]:
        """The distinct ends of a coarse search from many guesses, best first."""
        smooth = blurred(self._scan, _SEARCH_SIGMA_MM)
        centre = _head_centre(smooth)
        points = _scattered(smooth, centre[:, None] + [-120, 120], _SEARCH_POINTS)
        model, values = self._models[_SEARCH_SIGMA_MM], sample(smooth, points)
        fits = [fit_model(model, points, values, guess, 0.5) for guess in self._guesses(centre)]
        distinct: list[Fit] = []
        for fit in sorted(fits, key=lambda fit: -fit.explained):
            if all(self._apart_mm(fit.matrix, kept.matrix) > _DISTINCT_MM for kept in distinct):
                distinct.append(fit)
        return [fit.matrix for fit in distinct]

    def refined(self, matrix: Array) -> tuple[Array, dict[str, float]]:
        for sigma, count in _REFINEMENTS:
            smooth, model = blurred(self._scan, sigma), self._models[sigma]
            points = self._near_brain(matrix, sigma, count)
            values = sample(smooth, points)
            if len(values) < _FEWEST_POINTS or not values.std():
                return matrix, {"brain_in_view": 0, "tissue_match": 0}
            fit = fit_model(model, points, values, matrix, sigma / 60, self._affine, gain_degree=2)
            matrix = fit.matrix
        positions, to_scan = transformed(matrix, points), np.linalg.inv(matrix)
        deep = sample(self._halo, positions) > _DEEP_IN_BRAIN
        quality = {
            "brain_in_view": float((sample(self._missing, self._brain, to_scan) < 0.5).mean()),
            "variance_explained": fit.explained,
            "tissue_match": _tissue_match(model, positions[:, deep], values[deep]),
        }
        if self._affine:
            quality["size_over_template"] = float(np.cbrt(np.linalg.det(to_scan)))
        return matrix, quality

    def back_to_front(self, matrix: Array) -> Array:
        """The wrong placement that a brain's outline suits best, as a faulty header gives it."""
        return about(self._brain.mean(axis=1), np.diag([-1, -1, 1]), np.zeros(3)) @ matrix

    def _guesses(self, centre: Array) -> Iterator[Array]:
        """As the headers have it; then centre on centre, higher and lower, and nodding."""
        sized = about(centre, np.eye(3) * (TEMPLATE_SIZE if self._affine else 1), np.zeros(3))
        yield sized
        for lift, nod in product(_LIFTS_MM, _NODS_RADIANS):
            shift = self._brain.mean(axis=1) - centre + [0, 0, lift]
            yield rigid_matrix(np.append(shift, [nod, 0, 0]), centre) @ sized

    def _apart_mm(self, one: Array, other: Array) -> float:
        moved = transformed(one @ np.linalg.inv(other), self._brain)
        return float(np.linalg.norm(moved - self._brain, axis=0).mean())

    def _near_brain(self, matrix: Array, sigma_mm: float, count: int) -> Array:
        """Points of the scan. A gap deep in the brain is padding, which is no edge to align."""
        brain = transformed(np.linalg.inv(matrix), self._brain)
        bounds = np.column_stack([brain.min(axis=1) - 10, brain.max(axis=1) + 10])
        points = _scattered(self._scan, bounds, 2 * count)
        halo = sample(self._halo, points, matrix)
        padding = (halo > _DEEP_IN_BRAIN) & (sample(blurred(self._missing, sigma_mm), points) > 0.1)
        return points[:, (halo > _NEAR_BRAIN) & ~padding]


def _tamed(scan: Volume) -> Volume:
    """Near a scale of 1, with zero for missing, and without the spikes that perfusion maps have."""
    values = np.nan_to_num(scan.values, posinf=0, neginf=0)
    thinned = values[tuple(slice(None, None, max(1, round(4 / mm))) for mm in scan.grid.voxel_mm)]
    typical = median_filter(thinned, 3)
    if min(values.shape) < 4 or typical.max() <= 0 or not np.ptp(typical):
        raise UnusableScan(
            "the scan is empty, uniform, negative or only a few slices thick, so it cannot be "
            "registered. Check that the path names the right file."
        )
    bright = np.percentile(typical[typical > 0], 99)
    return Volume(np.clip(values / bright, -1.5, 1.5).astype(np.float32), scan.affine)


def _beyond(present: Array) -> Array:
    """The missing voxels around the data, but not holes, like white matter in a masked map."""
    enclosed = np.zeros(present.shape, np.uint8)
    for axis in range(3):
        after = np.flip(np.logical_or.accumulate(np.flip(present, axis), axis), axis)
        enclosed += np.logical_or.accumulate(present, axis) & after
    return enclosed < 2


def _head_centre(smooth: Volume) -> Array:
    """That of the top 14 cm of what is bright, which leaves out neck and shoulders."""
    bright = smooth.values >= smooth.values.min() + np.ptp(smooth.values) / 3
    positions = transformed(smooth.affine, np.argwhere(bright).T)
    return positions[:, positions[2] > positions[2].max() - 140].mean(axis=1)


def _scattered(volume: Volume, bounds: Array, count: int) -> Array:
    """Random points in view and within 3 by 2 bounds in millimetres. They are always the same."""
    corners = transformed(np.linalg.inv(volume.affine), np.array(list(product(*bounds))).T)
    last = np.array(volume.values.shape) - 1
    low, high = np.clip(corners.min(axis=1), 0, last), np.clip(corners.max(axis=1), 0, last)
    indices = np.random.default_rng(0).uniform(low, high, (count, 3))
    return transformed(volume.affine, indices[np.argsort(indices[:, 2])].T)


def _tissue_match(model: TissueModel, positions: Array, values: Array) -> float:
    """The correlation of scan and tissues inside the brain, where any oval would not do."""
    if len(values) < _FEWEST_POINTS:
        return 0
    shares = model.shares(positions)
    outline = np.vstack([shares[-2:], shares[-2] ** 2, smooth_terms(positions, 3)])
    both = np.vstack([outline, shares[:-2]])
    without, within = ((values - solve(rows, values) @ rows).var() for rows in (outline, both))
    return float(np.sqrt(max(0, 1 - within / without))) if without > 1e-6 else 0


def _doubts(quality: dict[str, float], affine: bool) -> tuple[str, ...]:
    if (match := quality["tissue_match"]) < _GOOD_MATCH:
        return (f"the registration has a weak tissue match of {match:.2f}: look at its picture",)
    noisy = quality["variance_explained"] < _FIRM_EXPLAINED
    if affine and (noisy or quality["brain_in_view"] < _FIRM_IN_VIEW):
        return ("the scan is too noisy or partial to be placed well without a T1",)
    return ()


def _fault(quality: dict[str, float]) -> str | None:
    if quality["brain_in_view"] < _LEAST_IN_VIEW:
        return f"the scan covers only {quality['brain_in_view']:.0%} of the brain"
    if quality["variance_explained"] < _LEAST_EXPLAINED:
        return f"the anatomy explains only {max(0, quality['variance_explained']):.0%} of the scan"
    close = quality["variance_explained"] >= _CLOSELY_EXPLAINED
    if quality["tissue_match"] < (_LEAST_MATCH_IF_CLOSE if close else _LEAST_MATCH):
        return f"the scan does not follow the brain's tissues (r = {quality['tissue_match']:.2f})"
    size = quality.get("size_over_template", 1)
    if not _PLAUSIBLE_SIZE[0] <= size <= _PLAUSIBLE_SIZE[1]:
        return f"the brain would be {size:.2f} times as long as the template's"
    return None
