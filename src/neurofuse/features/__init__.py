"""From a participant's files to features: one module per `kind`."""

from neurofuse.features.base import Kind
from neurofuse.settings import Registry

KINDS: Registry[Kind] = Registry(
    "kind",
    __name__,
    gm="gm:GreyMatter",
    pet="pet:Pet",
    cbf="cbf:Perfusion",
    bold="bold:Bold",
    timeseries="timeseries:TimeSeries",
    table="table:FeatureTable",
    genotypes="genotypes.kind:Genotypes",
)
