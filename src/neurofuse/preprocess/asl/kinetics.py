"""The single-delay consensus formulas (Alsop et al. 2015) and their constants, in seconds."""

import math
from dataclasses import dataclass

import numpy as np

from neurofuse.data import Array

PARTITION_ML_PER_G = 0.9
EFFICIENCY = {"PCASL": 0.85, "CASL": 0.68, "PASL": 0.98}
EFFICIENCY_PER_SUPPRESSION_PULSE = 0.95
BLOOD_T1_BY_TESLA = {1.5: 1.35, 3.0: 1.65, 7.0: 2.087}
GREY_T1_BY_TESLA = {1.5: 1.197, 3.0: 1.607, 7.0: 1.939}
_RECOVERED_AFTER = 5
_PER_100_G_AND_MINUTE = 6000


@dataclass(frozen=True)
class Labelling:
    scheme: str
    """A key of `EFFICIENCY`."""
    delay: float
    """From the end of labelling. For PASL, the inversion time."""
    duration: float
    """For PASL, the time of the bolus cut-off."""
    efficiency: float

    def flow_per_signal(self, blood_t1: float, slice_times: Array | float = 0) -> Array:
        """mL/100 g/min for a difference signal as large as the M0 of blood."""
        bolus = self.duration
        if self.scheme != "PASL":  # Blood labelled early has relaxed by the end of labelling.
            bolus = blood_t1 * -math.expm1(-self.duration / blood_t1)
        decay = np.exp(-(self.delay + np.asarray(slice_times)) / blood_t1)
        return _PER_100_G_AND_MINUTE / (2 * self.efficiency * bolus * decay)


def recovered_share(seconds: float, tissue_t1: float) -> float:
    """How much of M0 an image shows that long after saturation."""
    return 1.0 if seconds >= _RECOVERED_AFTER else -math.expm1(-seconds / tissue_t1)


def blood_t1_at_3_tesla(hematocrit: float) -> float:
    """Arterial blood, from a fraction (Lu et al. 2004)."""
    return 1 / (0.52 * hematocrit + 0.38)
