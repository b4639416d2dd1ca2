"""`kind: asl`: mean perfusion per region, from a raw arterial spin labelling series."""

import math
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from neurofuse.atlas import Atlas
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan, listing
from neurofuse.features.base import Files
from neurofuse.features.cbf import Perfusion
from neurofuse.features.image import ImageKind, files_of, image_companions
from neurofuse.io.images import open_image
from neurofuse.io.sidecars import read_sidecars
from neurofuse.preprocess.asl.companions import find_context, find_m0
from neurofuse.preprocess.asl.settings import Quantification

if TYPE_CHECKING:
    from neurofuse.preprocess.asl.flow import Flow
    from neurofuse.preprocess.results import Anatomy, Preprocessed

_LEAST_GREY_ML = 0.1


class Asl(Quantification, Perfusion):
    space: str = "native"
    """It must be `native`. For maps in template space, use `kind: cbf`."""
    m0: str | None = None
    """A pattern like `path`, for an M0 image that BIDS names do not lead to. It overrules
    `M0Type`."""
    m0_series: str | None = None
    """Which series of the DICOM folder `m0`."""
    min_grey: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Average only the voxels with at least this share of grey matter, such as 0.5."""

    preprocess_keys: ClassVar[frozenset[str]] = frozenset(
        {*ImageKind.preprocess_keys, *Quantification.model_fields, "m0", "m0_series"}
    )
    seconds_to_preprocess: ClassVar[float] = 3

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if not self.is_native:
            raise ValueError(
                "ASL is quantified in `space: native`. For maps in template space use `kind: cbf`."
            )
        if self.m0_series and not self.m0:
            raise ValueError("`m0_series` needs `m0`, the DICOM folder. It may equal `path`.")
        return self

    def patterns(self) -> dict[str, str]:
        return super().patterns() | ({"m0": self.m0} if self.m0 else {})

    def image_series(self) -> dict[str, str | None]:
        return super().image_series() | ({"m0": self.m0_series} if self.m0 else {})

    def participant_columns(self) -> dict[str, str]:
        return {"hematocrit": self.hematocrit} if self.hematocrit else {}

    def companions(self, path: Path) -> dict[str, Path]:
        found = super().companions(path)
        if not self.volume_order and (context := find_context(path)):
            found["aslcontext"] = context
        if not self.m0 and (m0 := find_m0(path)):
            found["m0scan"] = m0
            found |= {f"m0scan {role}": file for role, file in image_companions(m0).items()}
        return found

    def quantify(self, files: Files, facts: Mapping[str, float]) -> "Flow":
        """CBF in the scan's own space, not yet judged for plausibility."""
        from neurofuse.preprocess.asl.calibration import M0File
        from neurofuse.preprocess.asl.flow import quantify

        m0 = None
        if (role := "m0" if self.m0 else "m0scan") in files:
            m0 = M0File(files[role], read_sidecars(files_of(role, files)), named=bool(self.m0))
        context, hematocrit = files.get("aslcontext"), facts.get("hematocrit", math.nan)
        return quantify(self, files["path"], self.metadata(files), context, m0, hematocrit)

    def preprocess(
        self, files: Files, facts: Mapping[str, float], anatomy: "Anatomy | None"
    ) -> "Preprocessed":
        from neurofuse.preprocess.asl.flow import in_template_space

        return in_template_space(self.quantify(files, facts), anatomy)

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        whole = super().extract(files, atlas)
        if self.min_grey is None:
            return whole
        # Coverage stays that of the whole region: white matter is left out, and is not missing.
        image, grey = open_image(files["path"]), open_image(files["grey"]).volume()
        cbf = self.smoothed(image, np.where(grey >= self.min_grey, image.volume(), np.nan))
        sums, counts = self.sums_and_counts(cbf, atlas.regions.on(image.grid))
        covered, enough = ~np.isnan(whole.values), counts * image.grid.voxel_ml >= _LEAST_GREY_ML
        if not (kept := covered & enough).any():
            raise UnusableScan("no region has enough grey matter. Lower `min_grey`.")
        flags = whole.flags
        if lost := [atlas.names[region] for region in np.flatnonzero(covered & ~enough)]:
            flags += (f"too little grey matter, so n/a: {listing(lost, 4)}",)
        quality = {
            **whole.quality,
            "regions_missing": float((~kept).sum()),
            "grey_cbf": float(sums[kept].sum() / counts[kept].sum()),
        }
        means = np.where(kept, sums / np.maximum(counts, 1), np.nan)
        return replace(whole, values=means, quality=quality, flags=flags)
