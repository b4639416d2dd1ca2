"""Writing template-space NIfTI files. The header holds geometry and nothing else."""

from collections.abc import Iterable
from pathlib import Path

import nibabel as nib
import numpy as np
from isal import igzip

from neurofuse.data import Array
from neurofuse.io.artifacts import replacing


def save_image(
    path: Path, stored: Array, affine: Array, slope: float = 1, tr: float | None = None
) -> None:
    """A voxel's value is what is stored, times the slope."""
    save_in_parts(path, stored.T, stored.shape, stored.dtype, affine, slope, tr)


def save_in_parts(
    path: Path,
    parts: Iterable[Array],
    shape: tuple[int, ...],
    dtype: np.dtype,
    affine: Array,
    slope: float,
    tr: float | None,
) -> None:
    """The same for an image that is never whole in memory. Its first axis runs fastest."""
    image = nib.Nifti1Image(np.broadcast_to(np.zeros((), dtype), shape), affine)
    image.set_sform(affine, "mni")
    image.header.set_slope_inter(slope, 0)
    image.header.set_xyzt_units("mm", "sec")
    if tr:
        image.header["pixdim"][4] = tr
    with (
        replacing(path) as scratch,
        scratch.open("wb") as raw,
        igzip.IGzipFile("", "wb", compresslevel=1, fileobj=raw, mtime=0) as file,
    ):
        image.header.write_to(file)
        for part in parts:
            file.write(part.astype(dtype, copy=False).tobytes())
