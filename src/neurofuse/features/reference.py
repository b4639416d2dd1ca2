"""The tissue that PET uptake is divided by."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from neurofuse.atlas import Atlas
from neurofuse.atlas.loading import BUNDLED_FOLDER, read_shared_volume
from neurofuse.atlas.regions import Regions
from neurofuse.atlas.spaces import whole_brain_atlas
from neurofuse.errors import UserError, suggestion

_KEYWORDS = ("cerebellum", "pons", "global")
_FIRST_CEREBELLAR_CODE = 91


@lru_cache(maxsize=8)
def named_parts(names: tuple[str, ...], atlas: Atlas, space: str) -> dict[str, Regions]:
    """A region for each name: a keyword, a region of the feature atlas, or else one of AAL-116."""
    whole = whole_brain_atlas(atlas, space)
    known = list(dict.fromkeys([*_KEYWORDS, *atlas.names, *whole.names]))
    problems = [
        f"unknown reference '{name}'. {suggestion(name, [*known, 'none'])}"
        for name in names
        if name not in known
    ]
    if not whole.bundled and {"cerebellum", "pons"} & set(names):
        problems.append(
            "the bundled cerebellum and pons are in adult MNI space, and the atlas is not. "
            "As the reference, name regions of the atlas or give a mask file."
        )
    if problems:
        raise UserError(*problems)
    parts = {name: _keyword_region(name, whole) for name in names if name in _KEYWORDS}
    rest = [name for name in names if name not in _KEYWORDS]
    for source in (atlas, whole):
        if own := [name for name in rest if name in source.names]:
            parts[" + ".join(own)] = source.regions.merged(np.isin(source.names, own))
            rest = [name for name in rest if name not in own]
    return parts


def mask_region(path: Path) -> Regions:
    """The non-zero voxels of a mask, or those above one half of a probability map."""
    try:
        version = path.stat().st_mtime_ns
    except OSError:
        version = 0  # Reading it will say what is wrong.
    return _read_mask(path, version)


@lru_cache(maxsize=8)
def _read_mask(path: Path, version: int) -> Regions:
    grid, values = read_shared_volume(path)
    if values.max() > 1.01 and np.abs(values - np.rint(values)).max() > 0.01:
        raise UserError(f"{path} is no mask. It must hold whole numbers, or probabilities.")
    if not (inside := values > 0.5).any():
        raise UserError(f"the mask {path} is empty. Check the file.")
    return Regions(grid, inside.astype(np.uint8), 1)


@lru_cache(maxsize=8)
def _keyword_region(keyword: str, whole: Atlas) -> Regions:
    if keyword == "pons":
        return whole.placed(mask_region(BUNDLED_FOLDER / "pons" / "pons.nii.gz"))
    if keyword == "cerebellum":
        return whole.regions.merged(np.array(whole.codes) >= _FIRST_CEREBELLAR_CODE)
    return whole.regions.merged(np.ones(len(whole.names), bool))
