"""Reduce MRIcron's Colin27 to 2 mm: python atlases/colin27/derive.py path/to/templates"""

import sys
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.processing import resample_from_to
from scipy import ndimage

HERE = Path(__file__).parent
GRID = (91, 109, 91), nib.affines.from_matvec(2 * np.eye(3), [-90, -126, -72])
PURE = {"csf": 31, "grey": 85, "white": 114}
"""The three peaks of the brain's histogram."""
SPUR_MM, SULCUS_MM = 3, 6


def grown(mask: np.ndarray, mm: float) -> np.ndarray:
    return ndimage.distance_transform_edt(~mask) <= mm


def cleaned(extracted: np.ndarray) -> np.ndarray:
    """Without the thin spurs that the extraction left in the skull base, and with sulci closed."""
    padded = np.pad(ndimage.binary_fill_holes(extracted), 2 * SULCUS_MM)
    opened = grown(~grown(~padded, SPUR_MM), SPUR_MM)
    closed = ndimage.binary_fill_holes(~grown(~grown(opened, SULCUS_MM), SULCUS_MM))
    return closed[(slice(2 * SULCUS_MM, -2 * SULCUS_MM),) * 3]


def save(name: str, values: np.ndarray, affine: np.ndarray, step: float) -> None:
    for axis in range(3):  # The share of each 1 mm voxel in the 2 mm voxel around it.
        values = ndimage.convolve1d(values.astype(float), [0.25, 0.5, 0.25], axis)
    coarse = resample_from_to(nib.Nifti1Image(values, affine), GRID, order=1, mode="nearest")
    image = nib.Nifti1Image(np.rint(coarse.get_fdata() / step).astype(np.uint8), GRID[1])
    image.header.set_slope_inter(step, 0)
    image.header.set_xyzt_units("mm")
    image.set_sform(image.affine, "mni")
    image.to_filename(HERE / f"{name}.nii.gz")
    print(f"{name}: {coarse.get_fdata().sum() * 0.008:,.0f}")


if __name__ == "__main__":
    head, extracted = (nib.load(Path(sys.argv[1], f"{name}.nii.gz")) for name in ("ch2", "ch2bet"))
    brain = cleaned(extracted.get_fdata() > 0)
    save("head", head.get_fdata(), head.affine, 1)
    save("brain", brain, head.affine, 1 / 255)
    for tissue, corner in zip(PURE, np.eye(3), strict=True):
        share = np.interp(head.get_fdata(), list(PURE.values()), corner)
        save(tissue, share * brain, head.affine, 1 / 255)
