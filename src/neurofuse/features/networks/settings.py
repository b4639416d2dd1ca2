"""The keys that `bold` and `timeseries` share, and the features that they lead to."""

import math
from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from neurofuse.data import Array, Extraction
from neurofuse.errors import UnusableScan, listing
from neurofuse.features.networks.dynamic import (
    LEAST_WINDOW_KEPT,
    Windows,
    dynamic_betweenness,
    live_regions,
    sliding_windows,
    uncensored_windows,
)
from neurofuse.settings import Axis, Positive, Settings

_SHORTEST_TR_S, _LONGEST_TR_S = 0.05, 30
_PLAUSIBLE_TR = f"a TR is given in seconds, from {_SHORTEST_TR_S} to {_LONGEST_TR_S}"
# Two volumes always correlate perfectly, and two regions have nothing between them.
_FEWEST_VOLUMES = _FEWEST_REGIONS = 3


class NetworkSettings(Settings):
    tr: Positive | None = None
    """Seconds between volumes, from 0.05 to 30. By default the sidecar's `RepetitionTime`, or else
    the image header's."""
    window_s: Positive = 100
    """A window's length, rounded up to whole volumes. Keep it at 1 / `high_pass_hz` or more."""
    step_s: Positive = 4
    """The distance between windows, rounded to the nearest volume, and at least one."""
    densities: Axis[Annotated[float, Field(gt=0, le=1)]] = tuple(n / 20 for n in range(1, 11))
    """Shares of all region pairs that become edges. The feature is the mean over them."""
    weighted: bool = False
    """Give each edge the length 1 / r, in place of 1."""

    @field_validator("tr")
    @classmethod
    def _refuse_implausible_tr(cls, tr: float | None) -> float | None:
        if tr is not None and not _is_plausible_tr(tr):
            raise ValueError(_PLAUSIBLE_TR)
        return tr

    @model_validator(mode="after")
    def _refuse_tiny_window(self) -> Self:
        if self.tr:
            self.window_volumes(self.tr)
        return self

    def nuisance(self) -> str:
        """Losing a few regions lowers all the others' betweenness, and could pass for disease."""
        return "network_regions"

    def repetition_time(
        self, sidecar: Mapping[str, object], header_tr: float | None = None
    ) -> tuple[float, tuple[str, ...]]:
        """The TR from the key, else the sidecar, else the header, and a flag for each conflict."""
        sources = {"tr key": self.tr, "sidecar": sidecar.get("RepetitionTime"), "header": header_tr}
        stated = [(source, tr) for source, tr in sources.items() if tr is not None]
        if not stated:
            raise UnusableScan("the repetition time (TR) is not recorded. Set tr, in seconds.")
        source, tr = stated[0]
        if not _is_plausible_tr(seconds := _as_number(tr)):
            raise UnusableScan(
                f"the {source} gives a repetition time of {tr!r}, but {_PLAUSIBLE_TR}. Set tr."
            )
        excitation = _as_number(sidecar.get("RepetitionTimeExcitation"))
        if excitation > seconds:  # A volume cannot take less time than one excitation.
            stated.append(("sidecar's RepetitionTimeExcitation", excitation))
        return seconds, tuple(
            f"TR conflict: used {seconds:g} s from the {source}, but the {other} says {value}"
            for other, value in stated[1:]
            if not math.isclose(_as_number(value), seconds, rel_tol=0.005)
        )

    def window_volumes(self, tr: float) -> int:
        """The fewest volumes that last `window_s`. Jitter in a header's TR adds none."""
        window = math.ceil(round(self.window_s / tr, 1))
        if window < _FEWEST_VOLUMES:
            raise UnusableScan(
                f"a window_s of {self.window_s:g} holds under {_FEWEST_VOLUMES} volumes at a TR "
                f"of {tr:g} s. Lengthen it."
            )
        return window

    def require_one_window(self, n_volumes: int, tr: float, n_dropped: int = 0) -> None:
        if n_volumes - n_dropped < (window := self.window_volumes(tr)):
            dropped = f", less {n_dropped} dropped" if n_dropped else ""
            raise UnusableScan(
                f"too short for one window: {n_volumes} volumes{dropped}, where a window_s of "
                f"{self.window_s:g} needs {window} at a TR of {tr:g} s."
            )

    def network_features(
        self, series: Array, tr: float, names: tuple[str, ...], censored: Array | None = None
    ) -> Extraction:
        self.require_one_window(len(series), tr)
        window, step = self.window_volumes(tr), max(1, math.floor(self.step_s / tr + 0.5))
        windows: Windows = sliding_windows(series, window, step)
        if censored is not None:
            windows = uncensored_windows(series, censored, window, step)
            if not windows:
                raise UnusableScan(
                    f"too much motion: no window keeps {LEAST_WINDOW_KEPT:.0%} of its volumes "
                    "after censoring. If many scans fail so, raise censor_fd_mm."
                )
        live = live_regions(windows)
        if live.sum() < max(_FEWEST_REGIONS, len(names) / 2):
            raise UnusableScan(
                f"only {live.sum()} of {len(names)} regions have a signal that varies in every "
                "window, which is too few for a network."
            )
        lost = [name for name, is_live in zip(names, live, strict=True) if not is_live]
        flag = f"the network lacks regions with a missing or constant signal: {listing(lost)}"
        quality = {
            "tr": tr,
            "volumes_used": len(series),
            "window_volumes": window,
            "step_volumes": step,
            "windows": len(windows),
            "network_regions": int(live.sum()),
        }
        values = dynamic_betweenness(windows, self.densities, self.weighted)
        return Extraction(values, "betweenness", quality, (flag,) if lost else (), series)


def _is_plausible_tr(seconds: float) -> bool:
    return _SHORTEST_TR_S <= seconds <= _LONGEST_TR_S


def _as_number(field: object) -> float:
    try:
        return float(str(field))
    except ValueError:
        return math.nan
