"""`kind: gm`: grey-matter volume or density per region, from a tissue map."""

import re
from pathlib import PurePath
from typing import ClassVar, Literal

import numpy as np

from neurofuse.atlas import Atlas
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan, UserError
from neurofuse.features.base import Files
from neurofuse.features.image import ImageKind
from neurofuse.io.images import open_image

# SPM and CAT12 put the tissue class last among their prefixes, and smoothing (s, s8) first.
_SMOOTHED = r"^(s\d*_?)*"
_SAYS_UNMODULATED = re.compile(r"modulated-off|(un|non-?)modulated|[-_](un|no)mod[-_.]", re.I)
_SAYS_MODULATED = re.compile(rf"{_SMOOTHED}m0?wr?[cp][1-3]|(?i:modulated|[-_]mod[-_.])")
_USUALLY_UNMODULATED = re.compile(
    rf"{_SMOOTHED}((w|r|wr)[cp][1-3]|[cp][1-3](?=[a-zA-Z{{]))"
    r"|(?i:probseg|probtissue|probability|_pve_\d|_GM_to_template)"
)
_NONLINEAR_ONLY = re.compile(rf"{_SMOOTHED}m0w")
_PLAUSIBLE_DENSITY = (0.05, 1.5)


class GreyMatter(ImageKind):
    measure: Literal["volume", "density"] = "volume"
    """`density` is the region's mean, and `volume` that times its size in the atlas, in mL."""
    modulated: bool | None = None
    """Whether the maps are modulated. By default, the file's name decides."""

    head_size: str | None = None
    """A participants column, such as intracranial volume, that each training fold regresses out.
    Someone without a value is `failed`."""

    zero_is_missing: ClassVar[bool] = False
    fold_keys: ClassVar[frozenset[str]] = ImageKind.fold_keys | {"head_size"}

    def participant_columns(self) -> dict[str, str]:
        return {"head_size": self.head_size} if self.head_size else {}

    def nuisance(self) -> str | None:
        return "head_size" if self.head_size else None

    def check(self, shared: Files, atlas: Atlas) -> None:
        super().check(shared, atlas)
        for pattern in self.path.split(" | "):
            self._refuse_false_volume(PurePath(pattern).name, UserError)

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        name = files["path"].name
        self._refuse_false_volume(name, UnusableScan)
        image = open_image(files["path"])
        regional = self.regional_means(image, self.smoothed(image, image.volume()), atlas)
        density = regional.overall(atlas)
        quality, flags = regional.quality | {"mean_density": density}, regional.flags
        if not _PLAUSIBLE_DENSITY[0] <= density <= _PLAUSIBLE_DENSITY[1]:
            flags += (f"implausible mean density of {density:.3g}: a tissue map has about 0.5",)
        if self.measure == "density":
            return Extraction(regional.means, "density", quality, flags)
        # The atlas knows a region's size better than a count of the scan's coarser voxels does.
        volumes = regional.means * atlas.regions.volumes_ml
        unit = "mL, head size removed" if _NONLINEAR_ONLY.match(name) else "mL"
        return Extraction(volumes, unit, quality | {"total_ml": float(np.nansum(volumes))}, flags)

    def _refuse_false_volume(self, name: str, error: type[UserError]) -> None:
        if self.measure != "volume" or self.modulated:
            return
        if self.modulated is False:
            raise error("an unmodulated map gives no volumes. Set measure: density.")
        if _is_named_unmodulated(name):
            raise error(
                f"by its name, {name} is an unmodulated map, which gives no volumes. Use the "
                "modulated maps (mwc1, mwp1), or set measure: density. "
                "If it is modulated after all, set modulated: true."
            )


def _is_named_unmodulated(name: str) -> bool:
    if _SAYS_UNMODULATED.search(name):
        return True
    return bool(_USUALLY_UNMODULATED.search(name)) and not _SAYS_MODULATED.search(name)
