"""Draw pons.nii.gz on the Colin27 head: python atlases/pons/derive.py path/to/ch2.nii.gz"""

import sys
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import ndimage

HERE = Path(__file__).parent
# In template millimetres. The box stops short of the midbrain, the medulla and the peduncles.
BOX = {"x": (-12, 12), "y": (-35, -10), "z": (-42, -24)}
LEAST_TISSUE_INTENSITY = 70
"""Between this head's fluid (about 30) and its pons (about 95)."""
MARGIN_MM = 3


def derive(head: nib.Nifti1Image, aal: nib.Nifti1Image) -> np.ndarray:
    """The tissue in the box that is further than the margin from any fluid or AAL region."""
    positions = nib.affines.apply_affine(head.affine, np.moveaxis(np.indices(head.shape), 0, -1))
    low, high = np.transpose(list(BOX.values()))
    in_box = ((positions >= low) & (positions <= high)).all(axis=-1)
    bright = ndimage.gaussian_filter(head.get_fdata(), 1) > LEAST_TISSUE_INTENSITY
    deep = ndimage.distance_transform_edt(bright & (aal.get_fdata() == 0)) > MARGIN_MM
    pieces, _ = ndimage.label(deep & in_box)
    return pieces == np.bincount(pieces[pieces > 0]).argmax()


if __name__ == "__main__":
    head = nib.load(sys.argv[1])
    pons = derive(head, nib.load(HERE.parent / "aal" / "aal.nii.gz"))
    mask = nib.Nifti1Image(pons.astype(np.uint8), head.affine).slicer[65:116, 75:126, 15:61]
    mask.header.set_xyzt_units("mm")
    mask.set_sform(mask.affine, "mni")
    mask.to_filename(HERE / "pons.nii.gz")
    print(f"{np.sum(mask.dataobj) / 1000:.1f} mL")
