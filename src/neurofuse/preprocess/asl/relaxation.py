"""The T1 of one person's blood and brain."""

import math
from collections.abc import Mapping

from neurofuse.data import Quality
from neurofuse.errors import UnusableScan
from neurofuse.preprocess.asl.fields import Fields
from neurofuse.preprocess.asl.kinetics import (
    BLOOD_T1_BY_TESLA,
    GREY_T1_BY_TESLA,
    blood_t1_at_3_tesla,
)
from neurofuse.preprocess.asl.settings import Quantification, hematocrit_fraction


def blood_t1(settings: Quantification, fields: Fields, hematocrit: float) -> tuple[float, Quality]:
    """With the figures that say where it came from. A missing haematocrit is NaN."""
    if not settings.hematocrit:
        return settings.blood_t1 or _tabled(BLOOD_T1_BY_TESLA, fields, "blood_t1"), {}
    if (tesla := _tesla(fields)) != 3:
        raise UnusableScan(
            f"haematocrit gives the T1 of blood at 3 T only, and this scan is at {tesla:g} T. "
            "Remove the `hematocrit` key."
        )
    if not math.isnan(hematocrit):
        try:
            fraction, source = hematocrit_fraction(hematocrit), "table"
        except ValueError as error:
            raise UnusableScan(f"{error}. Correct column '{settings.hematocrit}'.") from None
    elif settings.hematocrit_fallback:
        fraction, source = settings.hematocrit_fallback, "fallback"
    else:
        raise UnusableScan(
            f"the haematocrit is missing from column '{settings.hematocrit}'. "
            "Fill it in, or set `hematocrit_fallback`."
        )
    return blood_t1_at_3_tesla(fraction), {"hematocrit": fraction, "hematocrit_source": source}


def tissue_t1(settings: Quantification, fields: Fields) -> float:
    return settings.tissue_t1 or _tabled(GREY_T1_BY_TESLA, fields, "tissue_t1")


def _tesla(fields: Fields) -> float:
    """The nominal strength, as some 3 T scanners report 2.89."""
    tesla = fields.number("MagneticFieldStrength", 0.01, 20)
    return next((usual for usual in BLOOD_T1_BY_TESLA if abs(tesla / usual - 1) < 0.06), tesla)


def _tabled(by_tesla: Mapping[float, float], fields: Fields, key: str) -> float:
    if (tesla := _tesla(fields)) not in by_tesla:
        raise UnusableScan(f"no T1 is built in for a field of {tesla:g} T. Set `{key}`.")
    return by_tesla[tesla]
