"""Writing template-space NIfTI files. The header holds geometry and nothing else."""

from pathlib import Path

import nibabel as nib
from isal import igzip

from neurofuse.data import Array
from neurofuse.io.artifacts import replacing


def save_image(
    path: Path, stored: Array, affine: Array, slope: float = 1, tr: float | None = None
) -> None:
    """A voxel's value is what is stored, times the slope."""
    image = nib.Nifti1Image(stored, affine)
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
        image.to_stream(file)
