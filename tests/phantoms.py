"""Images whose regional values are known. They are built with nibabel and scipy alone."""

from functools import cache
from itertools import permutations, product
from pathlib import Path

import nibabel as nib
import numpy as np
from hypothesis import strategies as st
from scipy.ndimage import affine_transform

from neurofuse.atlas import AtlasFiles, atlas_paths, load_atlas
from neurofuse.features import KINDS

AAL90, AAL116 = (load_atlas(name, Path()) for name in ("aal90", "aal116"))
orientations = st.sampled_from(
    ["".join(axes) for order in permutations(["LR", "PA", "IS"]) for axes in product(*order)]
)


@cache
def aal_image():
    image = nib.load(atlas_paths("aal116", Path())[0])
    return nib.Nifti1Image(np.asarray(image.dataobj), image.affine)


@cache
def aal_labels(mm=4):
    """AAL's codes on a RAS grid, and its affine. Ties go right, forward and up."""
    affine = np.diag([mm, mm, mm, 1.0])
    affine[:3, 3] = -90, -126, -72
    shape = (np.array([180, 216, 180]) // mm + 1).astype(int)
    to_atlas = np.linalg.inv(aal_image().affine) @ affine
    labels = affine_transform(aal_image().dataobj, to_atlas, output_shape=shape, order=0)
    labels.flags.writeable = affine.flags.writeable = False
    return labels, affine


def painted(values, mm=4, background=0.0):
    """Voxels and affine of a brain with one value for each of AAL's 116 regions, or for all."""
    labels, affine = aal_labels(mm)
    return np.append(background, np.broadcast_to(values, 116)).astype(float)[labels], affine


def region(name, mm=4):
    return aal_labels(mm)[0] == AAL116.names.index(name) + 1


def save(path, voxels, affine, axes=None):
    image = nib.Nifti1Image(voxels, affine)
    if axes:
        stored, wanted = nib.io_orientation(affine), nib.orientations.axcodes2ornt(axes)
        image = image.as_reoriented(nib.orientations.ornt_transform(stored, wanted))
    image.to_filename(path)
    return path


def edit_header(path, **fields):
    """Overwrite fields of an uncompressed NIfTI-1 header, valid or not."""
    content = path.read_bytes()
    header = nib.Nifti1Header(content[:348], check=False)
    for name, value in fields.items():
        header[name] = value
    path.write_bytes(header.binaryblock + content[348:])
    return path


def user_atlas(folder, voxels, affine, rows):
    save(folder / "atlas.nii.gz", voxels, affine)
    lines = [f"{index}\t{name}\n" for index, name in [("index", "name"), *rows]]
    (folder / "labels.tsv").write_text("".join(lines))
    return load_atlas(AtlasFiles(image="atlas.nii.gz", labels="labels.tsv"), folder)


def kind(name, path="scan.nii", **keys):
    return KINDS[name].model_validate({"kind": name, "path": str(path), **keys})


def measure(name, path, atlas=AAL90, **keys):
    """Extract one scan with its companions and shared files, as the workflow does."""
    modality = kind(name, path, **keys)
    files = {role: file for role, file in modality.companions(path).items() if file.exists()}
    files |= {role: Path(file) for role, file in modality.shared_files().items()}
    files["path"] = path
    return modality.derive(modality.extract(files, atlas), files, atlas)
