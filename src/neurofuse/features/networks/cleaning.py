"""Detrending, filtering and confound regression, in the order of nilearn.signal.clean."""

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan

_BUTTERWORTH_ORDER = 5
# What is left of a signal below this share of its size is rounding error.
_ROUNDING = 1e-10
# With two degrees of freedom or fewer, all signals lie in a plane.
_FEWEST_DEGREES_OF_FREEDOM = 3


def clean(
    series: Array,
    tr: float,
    detrend: bool,
    high_pass_hz: float | None,
    low_pass_hz: float | None,
    confounds: Array | None = None,
    censored: Array | None = None,
) -> tuple[Array, float]:
    """Cleaned time by region signals, and roughly how many degrees of freedom they keep.

    A region with a gap, or with nothing left, is NaN throughout. `censored` marks volumes to
    leave out. They are bridged, so that the filter cannot spread them, and end as NaN.
    """
    n_volumes, n_regions = series.shape
    # Confounds ride along as columns: unfiltered, they would bring back what the filter removed.
    raw = np.hstack([series] if confounds is None else [series, confounds], dtype=float)
    kept = np.arange(n_volumes) if censored is None else np.flatnonzero(~censored)
    if len(kept) < n_volumes:
        raw = np.column_stack([np.interp(np.arange(n_volumes), kept, one) for one in raw[kept].T])
    raw[:, ~np.isfinite(raw).all(axis=0)] = 0
    floor = _ROUNDING * np.abs(raw).max(axis=0)
    filtered = _band_pass(detrended(raw) if detrend else raw, tr, high_pass_hz, low_pass_hz)[kept]
    varies = filtered.std(axis=0) > floor
    basis = _orthonormal_basis(filtered[:, n_regions:][:, varies[n_regions:]])
    cleaned = filtered[:, :n_regions] - basis @ (basis.T @ filtered[:, :n_regions])
    cleaned[:, cleaned.std(axis=0) <= floor[:n_regions]] = np.nan

    bandwidth = (low_pass_hz or 0.5 / tr) - (high_pass_hz or 0)
    in_band = 2 * bandwidth * len(kept) * tr
    if in_band - basis.shape[1] < _FEWEST_DEGREES_OF_FREEDOM:
        raise UnusableScan(
            f"cleaning leaves no signal: {len(kept)} volumes hold about {in_band:.0f} degrees of "
            f"freedom in the band, and confounds take {basis.shape[1]}. "
            "Name fewer confound_columns, or widen the band."
        )
    in_time = np.full(series.shape, np.nan)
    in_time[kept] = cleaned
    return in_time, in_band - basis.shape[1]


def detrended(series: Array) -> Array:
    """Each column less its least-squares line."""
    time = np.linspace(-1, 1, len(series))
    centred = series - series.mean(axis=0)
    return centred - np.outer(time, time @ centred / (time @ time))


def require_below_nyquist(tr: float, *cutoffs_hz: float | None) -> None:
    if (highest := max(cutoff or 0 for cutoff in cutoffs_hz)) >= 0.5 / tr:
        raise UnusableScan(
            f"a TR of {tr:g} s carries only frequencies below {0.5 / tr:.3g} Hz (Nyquist), but "
            f"the filter has a cut-off at {highest:g} Hz. Lower it, or set it to null."
        )


def _band_pass(
    series: Array, tr: float, high_pass_hz: float | None, low_pass_hz: float | None
) -> Array:
    if not (high_pass_hz or low_pass_hz):
        return series
    from scipy.signal import butter, sosfiltfilt

    require_below_nyquist(tr, high_pass_hz, low_pass_hz)
    shape = "lowpass" if not high_pass_hz else "highpass" if not low_pass_hz else "bandpass"
    cutoffs = [cutoff for cutoff in (high_pass_hz, low_pass_hz) if cutoff]
    padding = 3 * (_BUTTERWORTH_ORDER * len(cutoffs) + 1)  # scipy's default
    if len(series) <= padding:
        raise UnusableScan(
            f"too short to filter: {len(series)} volumes, where over {padding} are needed."
        )
    sections = butter(_BUTTERWORTH_ORDER, np.squeeze(cutoffs), shape, output="sos", fs=1 / tr)
    return sosfiltfilt(sections, series, axis=0, padlen=padding)


def _orthonormal_basis(confounds: Array) -> Array:
    """What the centred confounds span. One that repeats others adds nothing."""
    standard = (confounds - confounds.mean(axis=0)) / confounds.std(axis=0)
    directions, sizes, _ = np.linalg.svd(standard, full_matrices=False)
    return directions[:, sizes > _ROUNDING * sizes.max(initial=0)]
