"""The quality picture: AAL's outline on the person's own image, turned upright."""

import io

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import zoom

from neurofuse.atlas.loading import bundled_atlas
from neurofuse.data import Array
from neurofuse.preprocess.placement import Placement
from neurofuse.preprocess.volume import Volume

# The axis that each slice cuts, and where. The coronal one passes through the hippocampi.
_SLICES = ((2, -30), (2, 8), (2, 44), (1, -20), (0, -26), (0, 4))
_CENTRE_MM = np.array([0.0, -18, 8])
_REACH_MM, _STEP_MM, _MAGNIFICATION = 99, 3, 5
_OUTLINE, _OPACITY = np.array([255, 140, 0]), 0.7


def quality_picture(reference: Volume, placement: Placement) -> bytes:
    """A JPEG of six slices. The person's left is on the left, and sagittal ones face right."""
    slices = [_slice(reference, placement, axis, mm) for axis, mm in _SLICES]
    in_atlas = np.concatenate([values[regions > 0] for values, regions in slices])
    white = 1.15 * np.quantile(np.nan_to_num(in_atlas), 0.99) or 1
    tiles = [_painted(values / white, regions) for values, regions in slices]
    picture = Image.fromarray(np.vstack([np.hstack(tiles[:3]), np.hstack(tiles[3:])]))
    for row in range(2):
        ImageDraw.Draw(picture).text((6, 4 + row * len(tiles[0])), "L", "white", font_size=16)
    picture.save(jpeg := io.BytesIO(), "JPEG", quality=80)
    return jpeg.getvalue()


def _slice(reference: Volume, placement: Placement, axis: int, mm: float) -> tuple[Array, Array]:
    """The scan's values on a plane, unstretched, and the region at each."""
    steps = np.arange(-_REACH_MM, _REACH_MM + 1, _STEP_MM, dtype=float)
    offsets = np.insert(np.meshgrid(steps, steps[::-1]), axis, mm - _CENTRE_MM[axis], axis=0)
    left, _, right = np.linalg.svd(placement.matrix[:3, :3])
    centre = placement.matrix[:3] @ np.append(_CENTRE_MM, 1)
    in_scan = np.tensordot(left @ right, offsets, 1) + centre[:, None, None]
    # Inverting the warp is slow, and the warp is smooth, so it is done at a few points.
    in_scan, in_template = (
        zoom(points, (1, _MAGNIFICATION, _MAGNIFICATION), order=1, mode="nearest")
        for points in (in_scan, placement.to_template(in_scan))
    )
    regions = bundled_atlas("aal116").regions.at(in_template.reshape(3, -1))
    return reference.at(in_scan), regions.reshape(in_scan.shape[1:])


def _painted(brightness: Array, regions: Array) -> Array:
    pixels = np.repeat(255 * np.nan_to_num(brightness).clip(0, 1)[..., None], 3, axis=2)
    edge = (regions != np.roll(regions, 1, 0)) | (regions != np.roll(regions, 1, 1))
    pixels[edge] += _OPACITY * (_OUTLINE - pixels[edge])
    return pixels.astype(np.uint8)
