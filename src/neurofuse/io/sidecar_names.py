"""The names of the sidecar fields that are read, and the other spellings that they turn up in."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

READ = (
    "ArterialSpinLabelingType",
    "AttenuationCorrection",
    "BackgroundSuppression",
    "BackgroundSuppressionNumberPulses",
    "BackgroundSuppressionPulseTime",
    "BolusCutOffDelayTime",
    "BolusCutOffFlag",
    "BolusCutOffTechnique",
    "EchoTime",
    "FrameDuration",
    "FrameTimesStart",
    "ImageDecayCorrected",
    "InjectionStart",
    "IntendedFor",
    "LabelingDuration",
    "LabelingEfficiency",
    "LookLocker",
    "M0Estimate",
    "M0Type",
    "MagneticFieldStrength",
    "Manufacturer",
    "MRAcquisitionType",
    "PostLabelingDelay",
    "RadionuclideHalfLife",
    "RepetitionTime",
    "RepetitionTimeExcitation",
    "RepetitionTimePreparation",
    "SeriesDescription",
    "SliceEncodingDirection",
    "SliceTiming",
    "SliceTimingCorrected",
    "TracerRadionuclide",
    "Units",
)
# As drafts of BIDS and older converters spelled them. Of two for one field, the later wins.
FORMER = {
    "LabelingType": "ArterialSpinLabelingType",
    "MrAcquisitionType": "MRAcquisitionType",
    "PostLabelDelay": "PostLabelingDelay",
    "InitialPostLabelDelay": "PostLabelingDelay",
}
_SHORTHAND = {
    "ASLType": "ArterialSpinLabelingType",
    "FieldStrength": "MagneticFieldStrength",
    "FrameStartTimes": "FrameTimesStart",
    "HalfLife": "RadionuclideHalfLife",
    "M0": "M0Type",
    "PLD": "PostLabelingDelay",
    "SliceTimes": "SliceTiming",
    "TE": "EchoTime",
    "TR": "RepetitionTime",
}
# Fields of BIDS or dcm2niix in their own right, which only look like one that is read.
_LOOK_ALIKES = (
    "AcquisitionTime",
    "AttenuationCorrectionMethod",
    "BackgroundSuppressionLength",
    "CapManufacturer",
    "EchoTime1",
    "EchoTime2",
    "ImageDecayCorrectionTime",
    "LabelingOrientation",
    "LabelingPulseDuration",
    "PhaseEncodingDirection",
    "Type",
)
_NEAR = 0.8


def is_stated(value: Any) -> bool:
    return value not in (None, "n/a", [])


def with_current_names(fields: Mapping[str, Any]) -> dict[str, Any]:
    """One source's fields. Where it states a field under both names, the current one wins."""
    current = {name: value for name, value in fields.items() if name not in FORMER}
    for old, new in reversed(FORMER.items()):
        if old in fields and not is_stated(current.get(new)):
            current[new] = fields[old]
    return current


def meant_by(name: str) -> str | None:
    """The field that is read, if this name seems a slip for it."""
    if name in (*READ, *FORMER, *_LOOK_ALIKES):
        return None
    fields, shorthand = (
        {_letters(spelling): field for spelling, field in spellings.items()}
        for spellings in ({field: field for field in READ} | FORMER, _SHORTHAND)
    )
    nearest = get_close_matches(_letters(name), fields, 1, _NEAR)
    return shorthand.get(_letters(name), fields[nearest[0]] if nearest else None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
