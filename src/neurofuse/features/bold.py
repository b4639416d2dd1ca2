"""`kind: bold`: dynamic betweenness from a template-space fMRI run."""

from dataclasses import replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from neurofuse.atlas import Atlas
from neurofuse.data import Array, Extraction
from neurofuse.errors import listing
from neurofuse.features.base import Files
from neurofuse.features.image import ImageKind
from neurofuse.features.networks.cleaning import clean, detrended, require_below_nyquist
from neurofuse.features.networks.confounds import read_confounds
from neurofuse.features.networks.settings import NetworkSettings
from neurofuse.io.sidecars import read_sidecars
from neurofuse.settings import NonNegative, OneOrMore

_HIGH_MOTION_MM = 0.5


class _DerivationSettings(NetworkSettings):
    """Every key that acts after the regional means are known."""

    drop_volumes: Annotated[int, Field(ge=0)] = 10
    detrend: bool = True
    high_pass_hz: NonNegative | None = 0.01
    low_pass_hz: NonNegative | None = 0.08
    confounds: str | None = None
    """Each participant's file, with `{subject}` for the id."""
    confound_columns: OneOrMore[str] | None = None

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.high_pass_hz and self.low_pass_hz and self.high_pass_hz >= self.low_pass_hz:
            raise ValueError(
                f"high_pass_hz ({self.high_pass_hz:g}) is the lower edge of the band, so it must "
                f"be below low_pass_hz ({self.low_pass_hz:g})"
            )
        if self.confound_columns and not self.confounds:
            raise ValueError("confound_columns needs confounds, the file that holds those columns")
        if self.tr:
            require_below_nyquist(self.tr, self.high_pass_hz, self.low_pass_hz)
        return self


class Bold(_DerivationSettings, ImageKind):
    seconds_per_scan: ClassVar[float] = 0.1
    derive_keys: ClassVar[frozenset[str]] = frozenset(
        {*_DerivationSettings.model_fields, "sidecar"}
    )

    def patterns(self) -> dict[str, str]:
        return super().patterns() | ({"confounds": self.confounds} if self.confounds else {})

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        regional = self.regional_series(files["path"], atlas)
        quality = regional.quality | {"volumes": len(regional.means)}
        if regional.tr is not None:
            quality["header_tr"] = regional.tr
        series = regional.means
        return Extraction(series.mean(axis=0), "a.u.", quality, regional.flags, series)

    def derive(self, measured: Extraction, files: Files, atlas: Atlas) -> Extraction:
        assert measured.series is not None
        quality, n_volumes = dict(measured.quality), len(measured.series)
        sidecar = read_sidecars(files)
        tr, flags = self.repetition_time(sidecar, quality.get("header_tr"))
        self.require_one_window(n_volumes, tr, self.drop_volumes)
        kept = measured.series[self.drop_volumes :]
        if (blank := np.flatnonzero(~np.nan_to_num(kept).any(axis=1))).size:
            flags += (f"blank volumes: {listing(blank + self.drop_volumes + 1)}",)

        regressors = None
        if self.confounds:
            regressors, displacement_mm = read_confounds(
                files["confounds"], self.confound_columns, n_volumes, self.drop_volumes
            )
            quality["confounds"] = regressors.shape[1]
            if displacement_mm.size:
                quality["mean_fd_mm"] = mean_fd = float(displacement_mm.mean())
                if mean_fd > _HIGH_MOTION_MM:
                    flags += (f"high motion: mean framewise displacement is {mean_fd:.2f} mm",)
        cleaned, quality["degrees_of_freedom"] = clean(
            kept, tr, self.detrend, self.high_pass_hz, self.low_pass_hz, regressors
        )
        network = self.network_features(cleaned, tr, atlas.names)
        quality["regional_tsnr"] = _median_tsnr(kept[:, ~np.isnan(network.values)])
        return replace(
            network,
            quality={**quality, **network.quality},
            flags=measured.flags + flags + network.flags,
        )


def _median_tsnr(series: Array) -> float:
    return float(np.median(np.abs(series.mean(axis=0)) / detrended(series).std(axis=0)))
