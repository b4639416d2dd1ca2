"""The template that the bundled atlases are drawn on, and what else shares it."""

from functools import lru_cache

from neurofuse.atlas.loading import Atlas, bundled_atlas
from neurofuse.atlas.outline import outline_of

_NATIVE = frozenset(
    ["native", "t1w", "t2w", "anat", "func", "boldref", "orig", "scanner", "individual", "fsnative"]
)
_ADULT_MNI = ("mni152", "mni305", "mnicolin", "ixi549", "icbm452")
_LEAST_SHARE_INSIDE = 0.85


def is_native(space: str) -> bool:
    return space.lower() in _NATIVE


def is_mni(space: str) -> bool:
    """The adult templates differ by a few millimetres, so they share the bundled atlases."""
    return space.lower() == "mni" or space.lower().startswith(_ADULT_MNI)


def template_note(atlas: Atlas, space: str) -> str:
    """If the atlas and the scans name different templates, and no transform joins them."""
    if atlas.transform or {atlas.space.lower(), space.lower()} & {"", "mni"}:
        return ""
    if atlas.space.lower() == space.lower():
        return ""
    return (
        f"The atlas was drawn on {atlas.space} and the scans are in {space}, so regions may lie "
        "a few millimetres off. The atlas's `transform` can correct that."
    )


@lru_cache(maxsize=8)
def whole_brain_atlas(atlas: Atlas, space: str) -> Atlas:
    """AAL-116, however few regions `atlas` has, unless `atlas` belongs to another template."""
    aal = bundled_atlas("aal116")
    if atlas.bundled:
        return bundled_atlas("aal116", atlas.transform) if atlas.transform else aal
    if not is_mni(space):
        return atlas
    surroundings = outline_of(aal.regions).surroundings
    inside = surroundings.resampled(atlas.regions.grid)[atlas.regions.voxels].mean()
    return aal if inside >= _LEAST_SHARE_INSIDE else atlas
