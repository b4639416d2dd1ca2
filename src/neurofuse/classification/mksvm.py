"""The multi-kernel SVM of Zhang et al. 2011: one kernel per modality, with searched weights."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field, field_validator

from neurofuse.classification.base import Matrices
from neurofuse.classification.kernel_machine import KernelMachine
from neurofuse.classification.kernel_weights import first_mixes, is_tried_whole, nearby_mixes
from neurofuse.settings import Point


class MultiKernelSvm(KernelMachine):
    separates_modalities: ClassVar[bool] = True

    beta_step: Annotated[float, Field(ge=0.01, le=1)] = 0.1
    """The step in which the kernel weights are searched."""

    @field_validator("beta_step")
    @classmethod
    def _divides_one(cls, step: float) -> float:
        if abs(round(1 / step) * step - 1) > 0.011:
            raise ValueError("must divide 1 evenly, as 0.1, 0.2 and 0.25 do")
        return step

    @property
    def _steps(self) -> int:
        return round(1 / self.beta_step)

    def kernel_inputs(self, x: Matrices) -> Matrices:
        return x

    def candidates(self, modalities: Sequence[str]) -> list[Point]:
        mixes, points = first_mixes(len(modalities), self._steps), self.points()
        return [{**point, "beta": mix} for mix in mixes for point in points]

    def neighbours(self, best: Point) -> list[Point]:
        if is_tried_whole(len(best["beta"]), self._steps):
            return []
        return [{**best, "beta": mix} for mix in nearby_mixes(best["beta"], self._steps)]
