"""How much fluid, grey and white matter each voxel of a T1 holds.

Most voxels of the cortex hold two tissues, so an intensity between two pure tissues' is read as
their mixture. The template says where to measure the pure ones, and where no grey matter lies.
"""

from functools import cache

import numpy as np
from scipy import ndimage

from neurofuse.data import Array
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.averaging import averaged
from neurofuse.preprocess.template import GRID, brain_depth, on_grid, template
from neurofuse.preprocess.volume import Volume

_PURE_SHARE = 0.9
_LEAST_STEP = 0.04
"""From one tissue's intensity to the next, over that of white matter."""
_STILL_FLUID = 0.2
"""Of the way from fluid to grey. Membranes and vessels make sulci brighter than ventricles."""
_NEIGHBOURHOOD_VOXELS = 0.85
_GREY_REACH_MM = 4
_SD_PER_MAD = 1.4826


@cache
def expected_shares() -> Array:
    """The template's fluid, grey and white matter on GRID, along the first axis."""
    return np.array([on_grid(v) for v in (template().csf, template().grey, template().white)])


@cache
def brain_mask() -> Array:
    """On GRID, with a voxel to spare: the template's own mask cuts through the cortex's edge."""
    return brain_depth() > -2


def pure_intensities(intensities: Array, expected: Array) -> Array:
    """Of fluid, grey and white matter, from a scan's values where `expected` has its shares."""
    return np.array([np.nanmedian(intensities[share > _PURE_SHARE]) for share in expected])


def refuse_other_contrasts(pure: Array) -> None:
    if not (np.diff(pure) > _LEAST_STEP * pure[2]).all():
        raise UnusableScan(
            "the scan is not T1-weighted: fluid, grey and white matter should be ever brighter, "
            "but have {:.3g}, {:.3g} and {:.3g}. Check that the path names the T1.".format(*pure)
        )


def contrast_to_noise(intensities: Array, pure: Array) -> float:
    """White minus grey matter, over the spread in white matter. `intensities` is on GRID."""
    deviations = np.abs(intensities[expected_shares()[2] > _PURE_SHARE] - pure[2])
    return float((pure[2] - pure[1]) / max(_SD_PER_MAD * np.nanmedian(deviations), 1e-3 * pure[2]))


def tissue_shares(scan: Volume, pure: Array, positions: Array) -> Array:
    """Fluid, grey and white matter on GRID, whose voxels lie at `positions` in a bias-free scan."""
    fluid, grey_level, white_level = pure
    # A voxel's neighbours say what its grey is mixed with. If its own intensity did, noise would
    # only ever take grey away, and a smoother scan would seem to have 4% more.
    beside_white = ndimage.gaussian_filter(scan.values, _NEIGHBOURHOOD_VOXELS) > grey_level

    def rising(low: float, high: float) -> Array:
        return np.clip((scan.values - np.float32(low)) / np.float32(high - low), 0, 1)

    def pulled(share: Array) -> Array:
        # Shares come from the scan's own voxels, since averaging first would turn edges grey.
        return averaged(Volume(share, scan.affine), GRID.voxel_mm[0]).at(positions, outside=0)

    whiteness = rising(grey_level, white_level) * beside_white
    greyness = rising(fluid + _STILL_FLUID * (grey_level - fluid), grey_level)
    grey = pulled(np.where(beside_white, 1 - whiteness, greyness)) * _may_be_grey()
    white = np.where(_may_be_grey(), pulled(whiteness), pulled(rising(fluid, white_level)))
    return np.array([np.maximum(1 - grey - white, 0), grey, white]) * brain_mask()


@cache
def _may_be_grey() -> Array:
    """Elsewhere, what looks grey is a ventricle's wall or a lesion in white matter."""
    thick = ndimage.binary_opening(expected_shares()[1] > 0.5, np.ones((2, 2, 2)))
    return ndimage.distance_transform_edt(~thick, GRID.voxel_mm) <= _GREY_REACH_MM
