"""An SVM on all modalities' features side by side."""

from neurofuse.classification.base import Matrices, concatenated
from neurofuse.classification.kernel_machine import KernelMachine


class Svm(KernelMachine):
    def kernel_inputs(self, x: Matrices) -> Matrices:
        return {"all": concatenated(x)}
