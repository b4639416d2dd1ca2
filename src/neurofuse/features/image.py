"""What the image kinds share: from a template-space scan to its regional means."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import AfterValidator, Field

from neurofuse.atlas import Atlas
from neurofuse.atlas.alignment import Alignment, Probes, probes_for
from neurofuse.atlas.regions import RegionMap
from neurofuse.atlas.spaces import is_mni, is_native
from neurofuse.data import Array
from neurofuse.errors import UnusableScan, UserError, listing
from neurofuse.features.base import Files, ScanKind
from neurofuse.features.smoothing import Smoother
from neurofuse.io.images import Image, image_stem, open_image, partner_path
from neurofuse.io.sidecars import checked_overrides, read_sidecars, sidecar_roles
from neurofuse.settings import Share

if TYPE_CHECKING:
    from neurofuse.preprocess.results import Anatomy, Preprocessed


@dataclass(frozen=True)
class RegionalMeans:
    means: Array
    """By region, or time by region. NaN where a region has too little coverage."""
    quality: dict[str, float]
    flags: tuple[str, ...]
    tr: float | None
    """Seconds between volumes, if the header says."""

    def overall(self, atlas: Atlas) -> float:
        """One volume's mean over the covered regions, weighted by their size."""
        covered = ~np.isnan(self.means)
        return _weighted_mean(self.means[covered], atlas.regions.volumes_ml[covered])


def _weighted_mean(values: Array, weights: Array) -> float:
    return float((values * weights).sum() / weights.sum())


def image_companions(path: Path) -> dict[str, Path]:
    partner = partner_path(path)
    return sidecar_roles(path, image_stem(path)) | ({"partner": partner} if partner else {})


def files_of(role: str, files: Files) -> dict[str, Path]:
    """A further image and its companions, under the roles that the main scan's have."""
    own = {r.removeprefix(f"{role} "): p for r, p in files.items() if r.startswith(f"{role} ")}
    return {"path": files[role], **own}


class ImageKind(ScanKind):
    space: str = "mni"
    """`mni`, a template's BIDS name, or `native` for a raw scan. Any template but an adult MNI one
    needs your own atlas."""
    smooth_mm: Annotated[float, Field(ge=0, le=30)] | None = None
    """The full width at half maximum of a Gaussian. Missing voxels take no part, and stay
    missing."""
    min_coverage: Share = 0.5
    """A region with data in less than this share of it is `n/a`."""
    check_alignment: bool = True
    """`false` skips the check, for images that do not look like brains."""

    series: str | None = None
    """Which series of a DICOM folder: its number, or its whole description in any letter case, with
    `*` for any text. By default, the only one."""
    sidecar: Annotated[dict[str, Any], AfterValidator(checked_overrides)] = {}  # noqa: RUF012
    """BIDS fields that replace the files' own, such as `{RepetitionTime: 2}`."""

    zero_is_missing: ClassVar[bool] = True
    preprocess_keys: ClassVar[frozenset[str]] = frozenset({"kind", "space", "series", "sidecar"})
    """The only fields that `preprocess` may depend on."""
    seconds_to_preprocess: ClassVar[float] = 5
    bids_name: ClassVar[str] = ""
    """How its template-space map is named as a derivative: a datatype folder, `/`, a suffix."""

    @property
    def is_native(self) -> bool:
        return is_native(self.space)

    @property
    def template(self) -> str:
        """The space of the images that `extract` reads."""
        return "MNIColin27" if self.is_native else self.space

    def wanted_entities(self, found: Mapping[str, str]) -> Mapping[str, Sequence[str | None]]:
        named = "space" in found and self.space != "mni" and not self.is_native
        return {**self.entities, "space": (self.space,)} if named else self.entities

    def image_series(self) -> dict[str, str | None]:
        """The roles in `patterns` that are images, each with its series if it is a DICOM folder."""
        return {"path": self.series}

    def companions(self, path: Path) -> dict[str, Path]:
        return image_companions(path)

    def all_companions(self, files: Files) -> dict[str, Path]:
        """A further image's own companions get its role as a prefix, as in `m0 sidecar`."""
        found = super().all_companions(files)
        for role in (self.image_series().keys() - {"path"}) & files.keys():
            found |= {f"{role} {own}": path for own, path in image_companions(files[role]).items()}
        return found

    def metadata(self, files: Files) -> dict[str, Any]:
        return read_sidecars(files) | self.sidecar

    def preprocess(
        self, files: Files, facts: Mapping[str, float], anatomy: "Anatomy | None"
    ) -> "Preprocessed":
        """Bring a native scan into template space, whose files `extract` then gets.

        DICOM folders have become NIfTI files by now. `facts` holds the person's values of
        `participant_columns`, with NaN for missing. `anatomy` is their T1, if one is usable.
        """
        raise NotImplementedError

    def check(self, shared: Files, atlas: Atlas) -> None:
        if self.is_native and type(self).preprocess is ImageKind.preprocess:
            raise UserError(
                f"a native {self.kind} map cannot be registered. Give the T1 as kind: t1w instead."
            )
        if atlas.bundled and not atlas.transform and not is_mni(self.template):
            raise UserError(
                f"space '{self.space}' is no adult MNI template, so the bundled AAL does not fit "
                "it. Correct the space, or give an atlas that was drawn on that template."
            )

    def regional_series(self, path: Path, atlas: Atlas) -> RegionalMeans:
        """Stream a 4D image. Each region's mean is over the same voxels in every volume."""
        image = open_image(path)
        if image.n_volumes < 2:
            raise UnusableScan(
                f"{path.name} holds one volume, where a time series is needed. "
                "Check that the path names the 4D file."
            )
        regions, probes = atlas.regions.on(image.grid), self._probes(image, atlas)
        probed_voxels = probes.voxels if probes else np.empty(0, int)
        sums = np.empty((image.n_volumes, len(atlas.names)))
        finite, nonzero = np.ones(len(regions.voxels), bool), np.zeros(len(regions.voxels), bool)
        finite_at_first = 0
        # The size of the signal shows the brain even after its mean has been removed.
        magnitude = np.zeros(len(probed_voxels))
        for time, (probed, picked) in enumerate(self._picked(image, probed_voxels, regions.voxels)):
            magnitude += np.abs(probed, dtype=float)
            nonzero |= picked != 0
            finite &= np.isfinite(picked)
            finite_at_first = finite_at_first if time else int(finite.sum())
            sums[time] = regions.sums(picked if finite.all() else np.where(finite, picked, 0))
        if finite.sum() < finite_at_first:  # A voxel that goes missing midway must never count.
            for time, (picked,) in enumerate(self._picked(image, regions.voxels)):
                sums[time] = regions.sums(np.where(finite, picked, 0))
        counts = regions.counts(finite & nonzero)
        alignment = probes.judge(magnitude) if probes else Alignment({})
        return self._summary(image, atlas, sums, counts, alignment)

    def regional_means(self, image: Image, volume: Array, atlas: Atlas) -> RegionalMeans:
        """Reduce a volume that `smoothed` gave."""
        probes = self._probes(image, atlas)
        sums, counts = self.sums_and_counts(volume, atlas.regions.on(image.grid))
        alignment = probes.judge(volume.take(probes.voxels)) if probes else Alignment({})
        return self._summary(image, atlas, sums, counts, alignment)

    def smoothed(self, image: Image, volume: Array) -> Array:
        if not self.smooth_mm:
            return volume
        return Smoother(image.grid, self.smooth_mm)(volume, self.present(volume))

    def present(self, values: Array) -> Array:
        return np.isfinite(values) & (values != 0) if self.zero_is_missing else np.isfinite(values)

    def sums_and_counts(self, volume: Array, regions: RegionMap) -> tuple[Array, Array]:
        picked = regions.pick(volume)
        if not (finite := np.isfinite(picked)).all():
            picked = np.where(finite, picked, 0)
        present = picked != 0 if self.zero_is_missing else finite
        return regions.sums(picked), regions.counts(present)

    def _probes(self, image: Image, atlas: Atlas) -> Probes | None:
        """None if alignment is not judged. A native scan's registration has been already."""
        is_judged = self.check_alignment and not self.is_native
        return probes_for(atlas, self.template, image.grid) if is_judged else None

    def _picked(self, image: Image, *voxel_lists: Array) -> Iterator[list[Array]]:
        """Each volume's scaled and smoothed values at these voxels."""
        smoother = Smoother(image.grid, self.smooth_mm) if self.smooth_mm else None
        for stored in image.stored_volumes():
            if smoother:
                volume = image.scaled(stored)
                volume = smoother(volume, self.present(volume))
                yield [volume.take(voxels) for voxels in voxel_lists]
            else:
                yield [image.scaled(stored.take(voxels)) for voxels in voxel_lists]

    def _summary(
        self, image: Image, atlas: Atlas, sums: Array, counts: Array, alignment: Alignment
    ) -> RegionalMeans:
        coverage = atlas.regions.on(image.grid).coverage(counts)
        covered = (coverage >= self.min_coverage) & (coverage > 0)
        if not covered.any():
            raise UnusableScan(
                "the scan is misaligned or empty: it covers no atlas region. "
                "Check that it holds data and is registered to the template."
            )
        missing = [atlas.names[region] for region in np.flatnonzero(~covered)]
        quality = {
            "coverage": _weighted_mean(coverage, atlas.regions.volumes_ml),
            "lowest_coverage": float(coverage.min()),
            "regions_missing": float(len(missing)),
            **alignment.quality,
        }
        flags = image.flags + alignment.flags
        if missing:
            flags += (f"too little coverage, so n/a: {listing(missing, 4)}",)
        means = np.where(covered, sums / np.maximum(counts, 1), np.nan)
        return RegionalMeans(means, quality, flags, image.tr)
