"""`kind: cbf`: mean perfusion per region, from a map that is already quantified."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from neurofuse.atlas import Atlas
from neurofuse.data import Extraction
from neurofuse.features.base import Files
from neurofuse.features.image import ImageKind
from neurofuse.io.images import open_image

if TYPE_CHECKING:
    from neurofuse.preprocess.results import Anatomy, Preprocessed

UNIT = "mL/100 g/min"
# Wide enough for the elderly and for children, narrow enough to show a tenfold error.
_PLAUSIBLE = (15, 130)


class Perfusion(ImageKind):
    seconds_to_preprocess: ClassVar[float] = 3
    bids_name: ClassVar[str] = "perf/cbf"

    def preprocess(
        self, files: Files, facts: Mapping[str, float], anatomy: "Anatomy | None"
    ) -> "Preprocessed":
        from neurofuse.preprocess.static import preprocess_static

        image = open_image(files["path"])
        image.volume()  # It refuses a series, such as raw ASL.
        return preprocess_static(image, np.ones(1), anatomy)

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        image = open_image(files["path"])
        regional = self.regional_means(image, self.smoothed(image, image.volume()), atlas)
        mean = regional.overall(atlas)
        quality = regional.quality | {"mean_cbf": mean}
        return Extraction(regional.means, UNIT, quality, regional.flags + _doubts(mean))


def _doubts(mean: float) -> tuple[str, ...]:
    low, high = _PLAUSIBLE
    if low <= mean <= high:
        return ()
    if mean < 0:
        cause = "label and control may be swapped"
    elif mean < low:
        cause = "the map may be relative or in other units, or its M0 scaled too high"
    else:
        cause = "a vendor's scale factor may remain, or its M0 be scaled too low"
    return (f"implausible mean CBF of {mean:.3g} {UNIT} (expected {low} to {high}): {cause}",)
