"""Feature selectors: one module each."""

from neurofuse.selection.base import Selector
from neurofuse.settings import Registry

SELECTORS: Registry[Selector] = Registry(
    "selector",
    __name__,
    none="none:KeepAll",
    ttest="ttest:TTest",
    lasso="lasso:Lasso",
    group_lasso="group_lasso:GroupLasso",
    mfcc="mfcc:Mfcc",
    euclid="euclid:Euclid",
    hypergraph="hypergraph:Hypergraph",
    m2tfs="m2tfs:M2tfs",
    asmfs="asmfs:Asmfs",
    setmfs="setmfs:Setmfs",
    mkl="mkl:Mkl",
    hgmfs="hgmfs:Hgmfs",
    smml="smml:Smml",
    dslpso="dslpso:Dslpso",
)
