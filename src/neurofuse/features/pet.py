"""`kind: pet`: mean uptake per region, over that of a reference tissue (SUVR)."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, reduce
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import field_validator

from neurofuse.atlas import Atlas
from neurofuse.atlas.regions import Regions
from neurofuse.data import Array, Extraction
from neurofuse.errors import UnusableScan
from neurofuse.features.base import Files
from neurofuse.features.image import ImageKind
from neurofuse.features.pet_frames import (
    FrameWeights,
    frame_weights,
    require_attenuation_correction,
)
from neurofuse.features.reference import mask_region, named_parts
from neurofuse.io.grids import Grid
from neurofuse.io.images import Image, is_image_name, open_image
from neurofuse.settings import NonNegative, OneOrMore

if TYPE_CHECKING:
    from neurofuse.preprocess.results import Anatomy, Preprocessed

# Every feature is divided by the reference, so `min_coverage` can only raise its bar.
_LEAST_REFERENCE_COVERAGE, _FULL_REFERENCE_COVERAGE = 0.5, 0.8
_PLAUSIBLE_SUVR = (0.3, 4)


class Pet(ImageKind):
    reference: OneOrMore[str] = ("cerebellum",)
    """What uptake is divided by: `cerebellum`, `pons`, `global`, region names, a mask file, or
    `none`."""
    window_min: tuple[NonNegative, NonNegative] | None = None
    """The start and end of the frames that count, in minutes since injection: `[30, 60]`. By
    default, all frames."""

    preprocess_keys: ClassVar[frozenset[str]] = ImageKind.preprocess_keys | {"window_min"}
    seconds_to_preprocess: ClassVar[float] = 4
    bids_name: ClassVar[str] = "pet/pet"

    @field_validator("window_min")
    @classmethod
    def _refuse_empty_window(cls, window: tuple[float, float] | None) -> tuple[float, float] | None:
        if window and window[0] >= window[1]:
            raise ValueError("give the start and then a later end, as in [30, 60]")
        return window

    @field_validator("reference")
    @classmethod
    def _refuse_mixtures(cls, reference: tuple[str, ...]) -> tuple[str, ...]:
        if len(reference) > 1 and any(name == "none" or is_image_name(name) for name in reference):
            raise ValueError("'none' or a mask file must stand alone, not in a list of regions")
        return reference

    def shared_files(self) -> dict[str, str]:
        return {"reference": self.reference[0]} if is_image_name(self.reference[0]) else {}

    def check(self, shared: Files, atlas: Atlas) -> None:
        super().check(shared, atlas)
        self._reference_parts(shared, atlas)

    def preprocess(
        self, files: Files, facts: Mapping[str, float], anatomy: "Anatomy | None"
    ) -> "Preprocessed":
        from neurofuse.preprocess.static import preprocess_static

        image = open_image(files["path"])
        weights, quality, flags = self._frames(image, files)
        done = preprocess_static(image, weights, anatomy)
        return replace(done, quality={**done.quality, **quality}, flags=done.flags + flags)

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        image = open_image(files["path"])
        averaged = FrameWeights(np.ones(1), {}, ())
        weights, timing, flags = averaged if self.is_native else self._frames(image, files)
        volume = self.smoothed(image, _static(image, weights))
        regional = self.regional_means(image, volume, atlas)
        quality = regional.quality | timing
        flags += regional.flags
        if not (parts := self._reference_parts(files, atlas)):
            return Extraction(regional.means, "image units", quality, flags)
        coverage = self._reference_coverage(volume, image.grid, parts)
        if coverage < _FULL_REFERENCE_COVERAGE:
            flags += (f"the scan covers only {coverage:.0%} of the reference, which biases SUVRs",)
        uptake = self._reference_uptake(volume, image.grid, parts)
        suvr = regional.overall(atlas) / uptake
        if not _PLAUSIBLE_SUVR[0] <= suvr <= _PLAUSIBLE_SUVR[1]:
            flags += (f"implausible mean SUVR of {suvr:.3g}: check the reference region",)
        quality |= {"reference_mean": uptake, "reference_coverage": coverage, "mean_suvr": suvr}
        return Extraction(regional.means / uptake, "SUVR", quality, flags)

    def _frames(self, image: Image, files: Files) -> FrameWeights:
        sidecar = self.metadata(files)
        require_attenuation_correction(image.path.name, sidecar)
        return frame_weights(sidecar, image.n_volumes, self.window_min)

    def _reference_parts(self, files: Files, atlas: Atlas) -> Mapping[str, Regions]:
        if self.reference == ("none",):
            return {}
        if self.shared_files():
            return {files["reference"].name: mask_region(files["reference"])}
        return named_parts(self.reference, atlas, self.template)

    def _reference_coverage(self, volume: Array, grid: Grid, parts: Mapping[str, Regions]) -> float:
        """That of the least covered part, which must be enough."""
        coverages = {
            name: part.on(grid).coverage(self.sums_and_counts(volume, part.on(grid))[1]).item()
            for name, part in parts.items()
        }
        name = min(coverages, key=coverages.__getitem__)
        if coverages[name] < max(self.min_coverage, _LEAST_REFERENCE_COVERAGE):
            raise UnusableScan(
                f"the scan covers only {coverages[name]:.0%} of the reference ({name}). "
                "If many scans miss it, choose another reference."
            )
        return coverages[name]

    def _reference_uptake(self, volume: Array, grid: Grid, parts: Mapping[str, Regions]) -> float:
        picked = volume.take(_pooled_voxels(tuple(parts.values()), grid))
        uptake = float(picked[self.present(picked)].mean(dtype=float))
        if uptake <= 0:
            raise UnusableScan(
                f"the reference has a mean of {uptake:.3g}, so no SUVR can be formed. "
                "Check that the image holds uptake, or set reference: none."
            )
        return uptake


@lru_cache(maxsize=16)
def _pooled_voxels(parts: tuple[Regions, ...], grid: Grid) -> Array:
    """Each voxel once, though parts may overlap."""
    return reduce(
        lambda pooled, more: np.append(pooled, more[~np.isin(more, pooled)]),
        (part.on(grid).voxels for part in parts),
    )


def _static(image: Image, weights: Array) -> Array:
    if image.n_volumes == 1 and weights[0] == 1:
        return image.volume()
    frames = zip(weights, image.stored_volumes(), strict=True)
    with np.errstate(invalid="ignore"):  # Infinite voxels end as missing ones.
        return reduce(np.add, (weight * image.scaled(frame) for weight, frame in frames if weight))
