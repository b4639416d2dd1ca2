"""An SVM on all modalities' features side by side."""

from neurofuse.classification.base import Matrices, concatenated
from neurofuse.classification.kernel_machine import KernelMachine
from neurofuse.classification.kernels import KernelName


class Svm(KernelMachine):
    kernel: KernelName = "linear"
    """The one kernel over all features."""

    def kernel_inputs(self, x: Matrices) -> Matrices:
        return {"all": concatenated(x)}
