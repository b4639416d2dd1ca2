"""`kind: t1w`: grey-matter volume or density per region, from a T1 as the scanner gave it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Literal

from neurofuse.atlas import Atlas
from neurofuse.data import Extraction
from neurofuse.features.base import Files
from neurofuse.features.gm import GreyMatter
from neurofuse.features.image import ImageKind
from neurofuse.io.images import open_image

if TYPE_CHECKING:
    from neurofuse.preprocess.results import Anatomy, Preprocessed


class T1Weighted(ImageKind):
    space: Literal["native"] = "native"
    """A T1 is always a raw scan."""
    measure: Literal["volume", "density"] = "volume"
    """Grey matter's `volume` in mL, or its `density`: its mean share of a region's voxels."""
    adjust_head_size: bool = True
    """Each training fold regresses intracranial volume out of volumes."""

    fold_keys: ClassVar[frozenset[str]] = ImageKind.fold_keys | {"adjust_head_size"}
    seconds_to_preprocess: ClassVar[float] = 5
    bids_name: ClassVar[str] = "anat/probseg"

    def nuisance(self) -> str | None:
        return "icv_ml" if self.adjust_head_size and self.measure == "volume" else None

    def preprocess(
        self, files: Files, facts: Mapping[str, float], anatomy: "Anatomy | None"
    ) -> "Preprocessed":
        from neurofuse.preprocess.t1 import preprocess_t1
        from neurofuse.preprocess.volume import Volume

        image = open_image(files["path"])
        done = preprocess_t1(Volume(image.grid.box(image.volume()), image.grid.affine))
        return replace(done, flags=image.flags + done.flags)

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        shared = self.model_dump(include={*ImageKind.model_fields, "measure"})
        grey_matter = GreyMatter.model_validate(shared | {"kind": "gm", "modulated": True})
        role = "path" if self.measure == "volume" else "density"
        return grey_matter.extract({"path": files[role]}, atlas)
