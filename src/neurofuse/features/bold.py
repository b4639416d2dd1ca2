"""`kind: bold`: dynamic betweenness from an fMRI run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from neurofuse.atlas import Atlas
from neurofuse.data import Array, Extraction
from neurofuse.errors import UnusableScan, listing
from neurofuse.features.base import Files
from neurofuse.features.image import ImageKind
from neurofuse.features.networks.cleaning import clean, detrended, require_below_nyquist
from neurofuse.features.networks.confounds import read_confounds
from neurofuse.features.networks.settings import NetworkSettings
from neurofuse.io.images import open_image
from neurofuse.io.sidecars import read_sidecars
from neurofuse.settings import NonNegative, OneOrMore, Positive

if TYPE_CHECKING:
    from neurofuse.preprocess.results import Anatomy, Preprocessed

_HIGH_MOTION_MM = 0.3
_MOST_CENSORED = 0.5
_UNSTEADY_FIELD = "UnsteadyVolumes"


class _DerivationSettings(NetworkSettings):
    """Every key that acts after the regional means are known."""

    drop_volumes: Annotated[int, Field(ge=0)] = 10
    """Initial volumes to discard."""
    detrend: bool = True
    """Remove each signal's mean and linear trend."""
    high_pass_hz: NonNegative | None = 0.01
    """The lower edge of the band that is kept. `null` for none."""
    low_pass_hz: NonNegative | None = 0.08
    """Its upper edge. `null` for none."""
    confounds: str | None = None
    """A pattern for each participant's file of nuisance signals. A native run takes none, as its
    own are computed."""
    confound_columns: OneOrMore[str] | None = None
    """Those to regress out, with `*` for any text, or `none`. By default `trans_x`, `trans_y`,
    `trans_z`, `rot_x`, `rot_y`, `rot_z`, `white_matter` and `csf`."""
    censor_fd_mm: Positive | None = None
    """Censor each volume whose framewise displacement is higher."""
    max_mean_fd_mm: Positive | None = 0.5
    """Exclude a run whose mean framewise displacement is higher, if its confounds give that. `null`
    for no limit."""

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.high_pass_hz and self.low_pass_hz and self.high_pass_hz >= self.low_pass_hz:
            raise ValueError(
                f"high_pass_hz ({self.high_pass_hz:g}) is the lower edge of the band, so it must "
                f"be below low_pass_hz ({self.low_pass_hz:g})"
            )
        return self


class Bold(_DerivationSettings, ImageKind):
    slice_timing: bool = True
    """Correct a native run's slices by its sidecar's `SliceTiming`."""

    preprocess_keys: ClassVar[frozenset[str]] = ImageKind.preprocess_keys | {"slice_timing", "tr"}
    seconds_to_preprocess: ClassVar[float] = 6
    seconds_per_scan: ClassVar[float] = 0.1
    derive_keys: ClassVar[frozenset[str]] = frozenset(
        {*_DerivationSettings.model_fields, "sidecar"}
    )

    @model_validator(mode="after")
    def _refuse_idle_keys(self) -> Self:
        if self.is_native and self.confounds:
            raise ValueError("a native run's confounds are computed from it, so omit confounds")
        for key in ("confound_columns", "censor_fd_mm"):
            if getattr(self, key) and not (self.confounds or self.is_native):
                raise ValueError(f"{key} needs confounds, each participant's file of them")
        return self

    def check(self, shared: Files, atlas: Atlas) -> None:
        super().check(shared, atlas)
        if self.tr:  # No validator, as preprocessing sees `tr` beside the default band.
            require_below_nyquist(self.tr, self.high_pass_hz, self.low_pass_hz)

    def patterns(self) -> dict[str, str]:
        return super().patterns() | ({"confounds": self.confounds} if self.confounds else {})

    def preprocess(
        self, files: Files, facts: Mapping[str, float], anatomy: "Anatomy | None"
    ) -> "Preprocessed":
        from neurofuse.preprocess.bold import preprocess_run
        from neurofuse.preprocess.slice_timing import slice_lags

        image, sidecar = open_image(files["path"]), self.metadata(files)
        if image.n_volumes < 2:
            raise UnusableScan(f"{image.path.name} holds one volume. Name the whole 4D run.")
        tr, flags = self.repetition_time(sidecar, image.tr)
        timing = self._slice_timing_state(sidecar)
        lags = slice_lags(sidecar, image.grid.shape, tr) if timing == "corrected" else None
        done = preprocess_run(image, lags, anatomy)
        return replace(
            done,
            quality={**done.quality, "slice_timing": timing},
            flags=done.flags + flags,
            sidecar={"RepetitionTime": tr, _UNSTEADY_FIELD: int(done.quality["unsteady_volumes"])},
        )

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        regional = self.regional_series(files["path"], atlas)
        quality = regional.quality | {"volumes": len(regional.means)}
        if regional.tr is not None and not self.is_native:
            quality["header_tr"] = regional.tr
        series = regional.means
        return Extraction(series.mean(axis=0), "a.u.", quality, regional.flags, series)

    def derive(self, measured: Extraction, files: Files, atlas: Atlas) -> Extraction:
        assert measured.series is not None
        quality, n_volumes = dict(measured.quality), len(measured.series)
        sidecar = read_sidecars(files) if self.is_native else self.metadata(files)
        tr, flags = self.repetition_time(sidecar, quality.get("header_tr"))
        self.require_one_window(n_volumes, tr, self.drop_volumes)
        kept = measured.series[self.drop_volumes :]
        if (blank := np.flatnonzero(~np.nan_to_num(kept).any(axis=1))).size:
            flags += (f"blank volumes: {listing(blank + self.drop_volumes + 1)}",)

        if self.is_native and (n_unsteady := sidecar[_UNSTEADY_FIELD]) > self.drop_volumes:
            flags += (f"the first {n_unsteady} volumes are not steady: raise drop_volumes",)

        regressors = censored = None
        if self.confounds or self.is_native:
            regressors, displacement_mm = read_confounds(
                files["confounds"], self.confound_columns, n_volumes, self.drop_volumes
            )
            quality["confounds"] = regressors.shape[1]
            if not np.isnan(displacement_mm).all():
                quality["mean_fd_mm"] = float(np.nanmean(displacement_mm))
                flags += self._judged_motion(quality["mean_fd_mm"])
            if (censored := self._censored(displacement_mm)) is not None:
                quality["volumes_censored"] = int(censored.sum())
        cleaned, quality["degrees_of_freedom"] = clean(
            kept, tr, self.detrend, self.high_pass_hz, self.low_pass_hz, regressors, censored
        )
        network = self.network_features(cleaned, tr, atlas.names, censored)
        quality["regional_tsnr"] = _median_tsnr(kept[:, ~np.isnan(network.values)])
        return replace(
            network,
            quality={**quality, **network.quality},
            flags=measured.flags + flags + network.flags,
        )

    def _slice_timing_state(self, sidecar: Mapping[str, Any]) -> str:
        if not self.slice_timing:
            return "off"
        if sidecar.get("SliceTimingCorrected") is True:
            return "done before"
        return "not recorded" if sidecar.get("SliceTiming") in (None, []) else "corrected"

    def _judged_motion(self, mean_fd: float) -> tuple[str, ...]:
        finding = f"mean framewise displacement is {mean_fd:.2f} mm"
        if self.max_mean_fd_mm and mean_fd > self.max_mean_fd_mm:
            raise UnusableScan(
                f"too much motion: {finding}, over the max_mean_fd_mm of {self.max_mean_fd_mm:g}."
            )
        return (f"high motion: {finding}",) if mean_fd > _HIGH_MOTION_MM else ()

    def _censored(self, displacement_mm: Array) -> Array | None:
        if not self.censor_fd_mm:
            return None
        if np.isnan(displacement_mm).all():
            raise UnusableScan(
                "censor_fd_mm needs confounds with framewise_displacement or motion parameters: "
                "fMRIPrep's table, SPM's rp_*.txt or FSL's .par."
            )
        censored = displacement_mm > self.censor_fd_mm
        if censored.mean() > _MOST_CENSORED:
            raise UnusableScan(
                f"too much motion: {censored.mean():.0%} of the volumes are over the censor_fd_mm "
                f"of {self.censor_fd_mm:g}."
            )
        return censored


def _median_tsnr(series: Array) -> float:
    return float(np.median(np.abs(series.mean(axis=0)) / detrended(series).std(axis=0)))
