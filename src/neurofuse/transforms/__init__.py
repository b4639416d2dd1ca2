"""Steps: what is fitted on training rows before selection, and then applied to any rows."""

from neurofuse.settings import Registry
from neurofuse.transforms.base import Step

STEPS: Registry[Step] = Registry(
    "step",
    __name__,
    adjustment="adjustment:Adjustment",
    combat="combat:ComBat",
    scaling="scaling:Scaling",
    snp_filter="snp_filter:SnpFilter",
)
