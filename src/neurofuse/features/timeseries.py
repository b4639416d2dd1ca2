"""`kind: timeseries`: dynamic betweenness from regional signals that are already clean."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from neurofuse.atlas import Atlas
from neurofuse.data import Extraction
from neurofuse.errors import UnusableScan, UserError, listing
from neurofuse.features.base import Files, ScanKind
from neurofuse.features.networks.columns import regional_series
from neurofuse.features.networks.settings import NetworkSettings
from neurofuse.io.series import read_series
from neurofuse.io.sidecars import read_sidecars, sidecar_roles


class TimeSeries(NetworkSettings, ScanKind):
    seconds_per_scan: ClassVar[float] = 0.08
    derive_keys: ClassVar[frozenset[str]] = frozenset({*NetworkSettings.model_fields, "sidecar"})

    def companions(self, path: Path) -> dict[str, Path]:
        return sidecar_roles(path, path.stem)

    def check_found(self, roles: Collection[str]) -> None:
        if not self.tr and not any(role.startswith("sidecar") for role in roles):
            raise UserError("no sidecar gives the repetition time. Set tr, in seconds.")

    def extract(self, files: Files, atlas: Atlas) -> Extraction:
        series, flags = regional_series(read_series(files["path"]), atlas)
        empty = np.isnan(series).all(axis=1)
        if empty.any() and not empty.all():
            raise UnusableScan(
                f"{files['path'].name} has no values for volume "
                f"{listing(np.flatnonzero(empty) + 1)}. Windows need an unbroken series: "
                "interpolate censored volumes."
            )
        return Extraction(series.mean(axis=0), "a.u.", {"volumes": len(series)}, flags, series)

    def derive(self, measured: Extraction, files: Files, atlas: Atlas) -> Extraction:
        assert measured.series is not None
        tr, conflicts = self.repetition_time(read_sidecars(files))
        network = self.network_features(measured.series, tr, atlas.names)
        return replace(
            network,
            quality={**measured.quality, **network.quality},
            flags=measured.flags + conflicts + network.flags,
        )
