"""How much each frame of a PET scan counts towards the static image."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from neurofuse.data import Array
from neurofuse.errors import UnusableScan

_HALF_LIFE_S = {"11": 20.36 * 60, "18": 109.77 * 60}
"""By mass number, which reads alike in F18, 18F and ^18^Fluorine."""
_UNCORRECTED_NAME = re.compile(r"(?<![a-z0-9])nac(?![a-z0-9])", re.IGNORECASE)
_LEAST_WINDOW_COVERED, _MOST_OUTSIDE_WINDOW = 0.9, 0.25
_ROUNDING_S = 2
_INFLOW_S = 300


class FrameWeights(NamedTuple):
    weights: Array
    """They sum to 1, unless they undo decay."""
    quality: dict[str, float]
    flags: tuple[str, ...]


def require_attenuation_correction(name: str, sidecar: Mapping[str, Any]) -> None:
    stated = str(sidecar.get("AttenuationCorrection")).lower()
    signs = {
        "its name": "rec-nac" in name.lower(),
        "its SeriesDescription": _UNCORRECTED_NAME.search(str(sidecar.get("SeriesDescription"))),
        "its AttenuationCorrection": "AttenuationCorrection" in sidecar
        and stated in ("none", "no", "false", "nac"),
    }
    if sign := next((where for where, found in signs.items() if found), None):
        raise UnusableScan(
            f"{name} has no attenuation correction, going by {sign}, so deep regions would read "
            "too low. Use the corrected reconstruction."
        )


def frame_weights(
    sidecar: Mapping[str, Any], n_frames: int, window_min: tuple[float, float] | None
) -> FrameWeights:
    """By duration within the window, which counts from the injection."""
    quality = {"frames": float(n_frames), "frames_used": float(n_frames)}
    if n_frames == 1 and not (window_min and {"FrameDuration", "FrameTimesStart"} <= set(sidecar)):
        doubt = "the image is static and has no frame times, so window_min could not be checked"
        return FrameWeights(np.ones(1), quality, (doubt,) if window_min else ())
    durations, starts = _frame_times(sidecar, n_frames)
    injection = sidecar.get("InjectionStart")
    since_injection = starts - injection if starts is not None and _is_number(injection) else None
    seconds, flags = durations, []
    if window_min:
        if durations is None or since_injection is None:
            raise UnusableScan(
                "window_min needs FrameDuration, FrameTimesStart and InjectionStart, in seconds. "
                "Add those that are missing to the sidecar, or to the sidecar key."
            )
        seconds = _seconds_in_window(since_injection, durations, window_min)
    elif seconds is None:
        seconds = np.ones(n_frames)
        flags.append("no sidecar gives FrameDuration, so the frames were weighted equally")
    elif since_injection is not None and since_injection[0] < _INFLOW_S:
        flags.append("the average includes the first minutes after injection: set window_min")
    assert seconds is not None
    weights = seconds / seconds.sum()
    quality["frames_used"] = float(np.count_nonzero(weights))
    if since_injection is not None and durations is not None:
        quality["minutes_since_injection"] = float(weights @ (since_injection + durations / 2) / 60)
    if sidecar.get("ImageDecayCorrected") is False:
        times = starts if since_injection is None else since_injection
        if (half_life := _half_life_s(sidecar)) and times is not None and durations is not None:
            rate = math.log(2) / half_life
            weights *= np.exp(rate * times) * rate * durations / -np.expm1(-rate * durations)
        else:
            flags.append(
                "the frames were averaged without decay correction, which needs their times and "
                "TracerRadionuclide (F18 or C11) or RadionuclideHalfLife"
            )
    return FrameWeights(weights, quality, tuple(flags))


def _frame_times(sidecar: Mapping[str, Any], n_frames: int) -> tuple[Array | None, Array | None]:
    """Durations and starts, each if it is given."""
    durations, starts = (
        _per_frame(name, sidecar[name], n_frames) if name in sidecar else None
        for name in ("FrameDuration", "FrameTimesStart")
    )
    if durations is None:
        return None, starts
    if durations.min() <= 0:
        raise UnusableScan("the sidecar's FrameDuration must list positive numbers. Correct it.")
    if starts is not None and (np.diff(starts) < durations[:-1] - _ROUNDING_S).any():
        raise UnusableScan(
            "by the sidecar's FrameTimesStart and FrameDuration, frames overlap. Check that both "
            "are in seconds, and that FrameDuration holds lengths rather than end times."
        )
    return durations, starts


def _per_frame(name: str, given: Any, n_frames: int) -> Array:
    listed = given if isinstance(given, list) else [given] * n_frames
    if not all(map(_is_number, listed)):
        raise UnusableScan(f"the sidecar's {name} must list numbers of seconds. Correct it.")
    if len(listed) != n_frames:
        raise UnusableScan(
            f"the scan has {n_frames} frames, but its sidecar's {name} lists {len(listed)}. "
            "Check that the two files belong together."
        )
    return np.array(listed, float)


def _seconds_in_window(starts: Array, durations: Array, window_min: tuple[float, float]) -> Array:
    opens, closes = np.multiply(window_min, 60)
    ends = starts + durations
    seconds = np.minimum(ends, closes) - np.maximum(starts, opens)
    seconds[seconds < np.minimum(_ROUNDING_S, durations / 2)] = 0
    window = "the window_min of {:g} to {:g}".format(*window_min)
    if (covered := seconds.sum() / (closes - opens)) < _LEAST_WINDOW_COVERED:
        raise UnusableScan(
            f"the frames cover only {covered:.0%} of {window}: they run from {starts[0] / 60:.1f} "
            f"to {ends[-1] / 60:.1f} minutes after injection. Check InjectionStart, or the window."
        )
    if (outside := np.average(1 - seconds / durations, weights=seconds)) > _MOST_OUTSIDE_WINDOW:
        raise UnusableScan(
            f"the frames are too long for {window}: {outside:.0%} of the average would come from "
            "outside it. Choose a window that starts and ends with frames."
        )
    return seconds


def _half_life_s(sidecar: Mapping[str, Any]) -> float | None:
    mass = re.sub(r"\D", "", str(sidecar.get("TracerRadionuclide")))
    seconds = _HALF_LIFE_S.get(mass) or sidecar.get("RadionuclideHalfLife", 0)
    return seconds if _is_number(seconds) and seconds > 0 else None


def _is_number(field: Any) -> bool:
    return type(field) in (int, float) and math.isfinite(field)
