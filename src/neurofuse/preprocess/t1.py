"""From a T1, as a whole head or a stripped brain, to tissue maps in template space."""

import numpy as np
from scipy import ndimage

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.averaging import averaged
from neurofuse.preprocess.bias import fit_bias
from neurofuse.preprocess.normalisation import Normalisation, normalise
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.results import Anatomy, Preprocessed
from neurofuse.preprocess.template import GRID, brain_depth
from neurofuse.preprocess.tissues import (
    brain_mask,
    contrast_to_noise,
    expected_shares,
    pure_intensities,
    refuse_other_contrasts,
    tissue_shares,
)
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions

_FINEST_MM = 0.8
"""Finer scans are averaged down, which bounds the memory."""
_MARGIN_MM = 6
_DOUBTFUL_MATCH, _DOUBTFUL_COVERAGE, _DOUBTFUL_CONTRAST = 0.8, 0.995, 2.5
_COARSEST_MM = 2.5
_MOST_STARTS = 3
"""Sound scans need one, or a few if the head is far turned."""


def preprocess_t1(scan: Volume) -> Preprocessed:
    """Its images are modulated grey matter (`path`) and unmodulated (`density`)."""
    scan = _tidied(scan)
    head = averaged(scan, GRID.voxel_mm[0])
    found = normalise(head)
    positions = found.placement.to_scan(voxel_positions(GRID))
    # The nearest voxels, since interpolation would mix the tissues whose brightness is sought.
    intensities = np.where(found.seen, scan.at(positions, order=0), np.nan)
    bias = fit_bias(intensities, positions)
    gains = bias.at(positions[:, brain_mask()])
    intensities[brain_mask()] /= gains
    pure = pure_intensities(intensities, expected_shares())
    refuse_other_contrasts(pure)
    shares = tissue_shares(bias.removed_from(_around(scan, positions)), pure, positions)
    csf, grey, white = (Volume(share * found.seen, GRID.affine) for share in shares)

    growth = _jacobian(found.placement)
    ml = growth * GRID.voxel_ml
    # The mask ends near the skull's inner face. A wider one would count the bone's thickness.
    icv = float(ml[brain_mask()].sum())
    grey_ml, white_ml = (float((tissue.values * ml).sum()) for tissue in (grey, white))
    quality = {
        "icv_ml": icv,
        "gm_ml": grey_ml,
        "wm_ml": white_ml,
        "csf_ml": icv - grey_ml - white_ml,
        "template_match": found.match,
        "registration_starts": float(found.starts),
        "brain_coverage": found.coverage,
        "contrast_to_noise": contrast_to_noise(intensities, pure),
        "bias_ratio": float(np.quantile(gains, 0.99) / np.quantile(gains, 0.01)),
        "stripped": float(found.stripped),
    }
    density = np.where(found.seen | ~brain_mask(), grey.values, np.nan)
    maps = {"path": density * growth, "density": density}
    head = bias.removed_from(head)
    anatomy = Anatomy(head, _native_mask(head, positions, ml), found.placement, grey, white, csf)
    return Preprocessed(
        {role: Volume(values.astype(np.float32), GRID.affine) for role, values in maps.items()},
        head,
        found.placement,
        quality,
        _doubts(found, quality["contrast_to_noise"], scan.grid.voxel_mm.max()),
        anatomy=anatomy,
    )


def _tidied(scan: Volume) -> Volume:
    """Upright, so that the order of storage changes nothing, and from 0 up with a mean of 100."""
    grid, turned = scan.grid.upright(scan.values)
    values = np.array(turned, np.float32, order="C")
    np.nan_to_num(values, copy=False, posinf=0, neginf=0)
    if (values < 0).mean() > 0.5:  # Standardised scans have their air below zero.
        values -= np.median(values[values < 0])
    np.maximum(values, 0, out=values)
    if values.min() == values.max():
        raise UnusableScan("the scan is empty: all its voxels are alike. Export it again.")
    values *= 100 / values[values > values.mean(dtype=float)].mean(dtype=float)
    return averaged(Volume(values, grid.affine), _FINEST_MM)


def _around(scan: Volume, positions: Array) -> Volume:
    """The box that holds the brain."""
    indices = transformed(np.linalg.inv(scan.affine), positions[:, brain_depth() > -_MARGIN_MM])
    first = np.maximum(indices.min(axis=1), 0).astype(int)
    box = tuple(map(slice, first, indices.max(axis=1).astype(int) + 2))
    affine = scan.affine.copy()
    affine[:3, 3] += affine[:3, :3] @ first
    return Volume(scan.values[box], affine)


def _jacobian(placement: Placement) -> Array:
    """On GRID: the volume in the scan that a unit of template volume stands for."""
    assert placement.displacement is not None
    slopes = np.gradient(placement.displacement.values, *GRID.voxel_mm, axis=(0, 1, 2))
    local = np.linalg.det(np.stack(list(slopes), axis=-1) + np.eye(3))
    return np.maximum(local, 0) * np.linalg.det(placement.matrix)


def _native_mask(head: Volume, positions: Array, ml: Array) -> Volume:
    """Each template voxel pours its volume into the scan, which needs no inverse warp."""
    grid = head.grid
    in_view, voxels = grid.nearest(positions[:, brain_mask()])
    filled = grid.box(np.bincount(voxels, ml[brain_mask()][in_view], grid.size)) / grid.voxel_ml
    return Volume(ndimage.binary_fill_holes(ndimage.gaussian_filter(filled, 1) > 0.5), head.affine)


def _doubts(found: Normalisation, contrast: float, coarsest_mm: float) -> tuple[str, ...]:
    doubts = {
        f"a poor match to the template ({found.match:.2f}): look at the picture": (
            found.match < _DOUBTFUL_MATCH
        ),
        f"registration needed {found.starts} starts: look at the picture": (
            found.starts > _MOST_STARTS
        ),
        f"{1 - found.coverage:.1%} of the brain is missing: totals and regions there are off": (
            found.coverage < _DOUBTFUL_COVERAGE
        ),
        f"grey and white matter differ by only {contrast:.1f} times the noise": (
            contrast < _DOUBTFUL_CONTRAST
        ),
        f"voxels of {coarsest_mm:.1f} mm are too coarse to measure the cortex well": (
            coarsest_mm > _COARSEST_MM
        ),
        "no skull, so intracranial volume follows the brain's outline and shrinks with it": (
            found.stripped
        ),
    }
    return tuple(text for text, holds in doubts.items() if holds)
