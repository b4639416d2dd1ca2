"""From a participant's files to features: one module per `kind`."""

from neurofuse.features.base import Kind
from neurofuse.settings import Registry

KINDS: Registry[Kind] = Registry(
    "kind",
    __name__,
    gm="gm:GreyMatter",
    t1w="t1w:T1Weighted",
    pet="pet:Pet",
    cbf="cbf:Perfusion",
    asl="asl:Asl",
    bold="bold:Bold",
    timeseries="timeseries:TimeSeries",
    regions="regions:RegionTable",
    table="table:FeatureTable",
    genotypes="genotypes.kind:Genotypes",
)
