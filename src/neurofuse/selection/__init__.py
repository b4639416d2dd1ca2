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
)
