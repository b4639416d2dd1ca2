"""Registration of a T1 to the template, and the checks that it worked."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

import numpy as np
from scipy import ndimage

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.averaging import averaged
from neurofuse.preprocess.bias import fit_bias
from neurofuse.preprocess.greedy import align, deform
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.rigid import about, rigid_matrix
from neurofuse.preprocess.template import GRID, brain_depth, on_grid, template
from neurofuse.preprocess.tissues import brain_mask
from neurofuse.preprocess.volume import Volume, transformed, voxel_positions

_BRAIN_CENTRE = np.array([0.0, -20.0, 10.0])
_CROWN_MM = 120
"""How far down from its top a head is all cranium, with no jaw or neck."""
_LARGEST_BRAIN_ML = 2200
_TURNS_DEGREES = [(0, 0, 0), (30, 0, 0), (-30, 0, 0), (0, 30, 0), (0, -30, 0), (0, 0, 30)]
_TURNS_DEGREES += [(0, 0, -30), (60, 0, 0), (-60, 0, 0)]
_STRETCH_RANGE = (0.65, 1.25)
"""Along any axis. Colin27 was enlarged to fit MNI space, so most heads are smaller."""
_MOST_DISTORTION = 1.35
_SURE_AFFINE_MATCH, _LEAST_AFFINE_MATCH, _LEAST_MATCH = 0.42, 0.25, 0.72
"""Sound scans reach 0.48 with a matrix and 0.83 with a warp; failures about 0.15 and 0.65."""
_LEAST_COVERAGE = 0.95
_CORE_DEPTH_MM = 6
_LEAST_SPAN_MM = 100
_COARSE_MM = 4
_REACH_MM = 8
"""How far outside the brain the images are compared: the skull counts, the face does not."""
_WHOLE = "A T1 must hold all of it."
_BLANK_MM = 14
"""Darkness in a block as wide as this is no skull and no sulcus, but missing data."""
_DARK = 0.3
"""As a share of the brain's median brightness."""
_LEAST_DARK_SHARE = 0.002
"""Of the brain. In sound scans, air reaches less than half as much of it."""


@dataclass(frozen=True)
class Normalisation:
    placement: Placement
    stripped: bool
    seen: Array
    """On GRID: where the scan has data."""
    coverage: float
    """The share of the brain that the scan holds."""
    match: float
    """The correlation of the scan's detail with the template's, inside the brain."""
    starts: int


def normalise(head: Volume) -> Normalisation:
    """Register a head or a stripped brain of about 2 mm, or raise UnusableScan with the reason."""
    coarse = averaged(head, _COARSE_MM)
    _refuse_fragment(coarse)
    matrix, starts = _best_affine(head, coarse)
    stripped = _lacks_scalp(head, matrix)
    affine = Placement(matrix)
    present = _present(head, affine)
    head = Volume(head.values * present.values, head.affine)  # Noise in a gap is no tissue.
    # Before the warp, which would stretch what is left over what is missing.
    held = _seen(present, affine)
    coverage = float(held[brain_depth() > _CORE_DEPTH_MM].mean())
    if coverage < _LEAST_COVERAGE:
        raise UnusableScan(
            f"part of the head is missing: the scan holds {coverage:.0%} of the brain. {_WHOLE}"
        )
    if not stripped:  # A thin gap at the surface is the easiest to stretch over.
        coverage = min(coverage, float(held[brain_depth() > 0].mean()))
    # Even local correlation is swayed by bias: by 3% of the regional volumes under a strong one.
    for _ in range(2):
        positions = affine.to_scan(voxel_positions(GRID))
        level = fit_bias(head.at(positions), positions).removed_from(head)
        affine = Placement(_refined(averaged(level, _COARSE_MM), affine.matrix, stripped, (30,)))
    if stripped:  # Its zeros are no gap in the data.
        present = Volume(np.ones_like(present.values), present.affine)
    held, target = _seen(present, affine), _target(stripped)
    moved = _patched(affine.pull(level, GRID), held, target)
    mask = Volume(held & (brain_depth() > -_REACH_MM), GRID.affine)
    placement = Placement(affine.matrix, deform(target, moved, mask))
    if (match := _match(level, placement)) < _LEAST_MATCH:
        raise _unregistered(f"its match is {match:.2f}, where {_LEAST_MATCH} is needed")
    seen = _seen(present, placement)
    coverage = min(coverage, float(seen[brain_depth() > 0].mean()))
    return Normalisation(placement, stripped, seen, coverage, match, starts)


def _patched(moved: Volume, held: Array, target: Volume) -> Volume:
    """The template fills a cut through the brain, which the warp would take for its surface."""
    brain = brain_depth() > 0
    if held[brain].all():
        return moved
    gain = np.nanmedian(moved.values[brain & held]) / np.median(target.values[brain & held])
    return Volume(np.where(held, moved.values, gain * target.values), moved.affine)


def _refuse_fragment(coarse: Volume) -> None:
    foreground = _foreground(coarse)
    if not foreground.any() or foreground.all():
        raise UnusableScan("the scan is empty: nothing stands out from the air. Export it again.")
    span = ((np.ptp(np.nonzero(foreground), axis=1) + 1) * coarse.grid.voxel_mm).min()
    if span < _LEAST_SPAN_MM:
        raise UnusableScan(
            f"part of the head is missing: the scan's content is only {span:.0f} mm across. "
            f"{_WHOLE} Check its voxel size too."
        )


def _unregistered(detail: str) -> UnusableScan:
    return UnusableScan(
        f"the scan could not be registered to the template: {detail}. Check that it is a "
        "T1-weighted image with no part of the head missing, and that its header says which way "
        "is up."
    )


@cache
def _target(stripped: bool) -> Volume:
    head = on_grid(template().head)
    return Volume(head * brain_mask() if stripped else head, GRID.affine)


def _best_affine(head: Volume, coarse: Volume) -> tuple[Array, int]:
    """Try one start after another, until the match is beyond doubt. Also gives their number."""
    tried = []
    for start, stripped in _starts(coarse):
        target, mask = _coarse_target(stripped)
        similar = align(target, coarse, 7, "NCC", start, mask, (50, 30, 0))
        matrix = _refined(coarse, similar, stripped, (40, 15))
        tried.append((_match(head, Placement(matrix)) if _is_head_shaped(matrix) else 0.0, matrix))
        if tried[-1][0] >= _SURE_AFFINE_MATCH:
            break
    match, matrix = max(tried, key=lambda result: result[0])
    if match >= _LEAST_AFFINE_MATCH:
        return matrix, len(tried)
    if _has_inverse_contrast(head, coarse):
        raise UnusableScan(
            "the scan is not T1-weighted: its fluid is bright, as in a T2. "
            "Check that the path names the T1."
        )
    raise _unregistered(f"none of {len(tried)} starts led to a match")


def _starts(coarse: Volume) -> Iterator[tuple[Array, bool]]:
    """Matrices to start from, each with a guess at whether the scan is stripped."""
    likely = bool(_foreground(coarse).sum() * coarse.grid.voxel_ml < _LARGEST_BRAIN_ML)
    guesses = [(turn, likely) for turn in _TURNS_DEGREES] + [((0, 0, 0), not likely)]
    for turn, stripped in guesses:
        shift = _crown_centre(coarse) - _crown_centre(_target(stripped))
        yield rigid_matrix(np.append(shift, np.radians(turn)), _BRAIN_CENTRE), stripped
    # Noisy air hides the crown, which leaves the middle of the field of view.
    shift = voxel_positions(coarse.grid).mean(axis=(1, 2, 3)) - _BRAIN_CENTRE
    for raised_mm in (0, 30):
        yield about(_BRAIN_CENTRE, np.eye(3), shift + np.array([0, 0, raised_mm])), False


def _foreground(volume: Volume) -> Array:
    return volume.values > 0.3 * volume.values[volume.values >= volume.values.mean()].mean()


def _crown_centre(volume: Volume) -> Array:
    positions = voxel_positions(volume.grid)[:, _foreground(volume)]
    return positions[:, positions[2] > np.quantile(positions[2], 0.995) - _CROWN_MM].mean(axis=1)


def _refined(coarse: Volume, start: Array, stripped: bool, iterations: tuple[int, ...]) -> Array:
    target, mask = _coarse_target(stripped)
    return align(target, coarse, 12, "NCC", start, mask, iterations)


def _has_inverse_contrast(head: Volume, coarse: Volume) -> bool:
    """Mutual information fits any contrast, and so can tell why correlation failed."""
    for start, stripped in islice(_starts(coarse), 3):
        target, mask = _coarse_target(stripped)
        rigid = align(target, coarse, 6, "NMI", start, mask, (50, 30))
        matrix = align(target, coarse, 12, "NMI", rigid, mask, (30,))
        if _match(head, Placement(matrix)) < -_LEAST_AFFINE_MATCH:
            return True
    return False


@cache
def _coarse_target(stripped: bool) -> tuple[Volume, Volume]:
    near = averaged(Volume(brain_depth() > -_REACH_MM, GRID.affine), _COARSE_MM)
    return averaged(_target(stripped), _COARSE_MM), Volume(near.values > 0.5, near.affine)


def _is_head_shaped(matrix: Array) -> bool:
    if not np.isfinite(matrix).all() or np.linalg.det(matrix) <= 0:
        return False
    most, _, least = np.linalg.svd(matrix[:3, :3], compute_uv=False)
    return _STRETCH_RANGE[0] < least and most < min(_STRETCH_RANGE[1], _MOST_DISTORTION * least)


def _match(head: Volume, placement: Placement) -> float:
    """Each image is divided by its local mean, so that neither bias nor the outline counts."""
    moved = placement.pull(head, GRID).values
    inside = (brain_depth() > 2) & (moved > 0)
    if inside.sum() < 1000:
        return 0.0
    details = []
    for values in (moved, _target(False).values):
        kept = np.where(inside, values, 0)
        means = [
            ndimage.uniform_filter(kept, width)[inside]
            / ndimage.uniform_filter(inside.astype(np.float32), width)[inside]
            for width in (3, 13)
        ]
        details.append(means[0] / means[1])
    return float(np.corrcoef(*details)[0, 1]) if details[0].std() > 1e-4 else 0.0


def _lacks_scalp(head: Volume, matrix: Array) -> bool:
    positions = voxel_positions(GRID)
    scalp = (brain_depth() < -8) & (brain_depth() > -16) & (positions[2] > 0)
    around, within = (
        head.at(transformed(matrix, positions[:, part]), outside=0)
        for part in (scalp, brain_depth() > 0)
    )
    return bool(np.quantile(around, 0.9) < 0.1 * np.median(within))


def _present(head: Volume, affine: Placement) -> Volume:
    """Where the scan has data. A gap may hold zeros, as defacing leaves, or noise, or fade out."""
    brain, zero = brain_depth() > 0, head.values == 0
    dark = head.values < _DARK * np.nanmedian(affine.pull(head, GRID).values[brain])
    # By a majority of neighbours, as one bright speck of noise would break up a block.
    dark = ndimage.uniform_filter(dark.astype(np.float32), 3) > 0.5
    nonzero, bright = (_outside_blocks(blank, head) for blank in (zero, zero | dark))
    lost = (_seen(nonzero, affine) & ~_seen(bright, affine))[brain].mean()
    # Air is dark too, and its edge guides the warp. It is a gap only if it reaches the brain.
    return bright if lost > _LEAST_DARK_SHARE else nonzero


def _outside_blocks(blank: Array, head: Volume) -> Volume:
    """All but the wide blocks of blank voxels that reach the image's edge."""
    width = 2 * np.ceil((_BLANK_MM / head.grid.voxel_mm - 1) / 2).astype(int) + 1
    blocks = ndimage.grey_opening(blank, tuple(width))
    return Volume(ndimage.binary_fill_holes(~blocks).astype(np.float32), head.affine)


def _seen(present: Volume, placement: Placement) -> Array:
    return placement.pull(present, GRID).values > 0.5
