"""The stages that users can name as targets."""

from collections.abc import Iterable

STAGES = (
    "cohort",
    "preprocess",
    "features",
    "splits",
    "scale",
    "select",
    "classify",
    "evaluate",
    "model",
    "report",
)
EXTRACTIONS = "extractions"
"""The target of `neurofuse predict`, which stops just short of `features`."""


def stages_reached(targets: Iterable[str]) -> tuple[str, ...]:
    """The stages up to the last one named. No target, or any other target, may reach them all."""
    named = ["preprocess" if target == EXTRACTIONS else target for target in targets]
    positions = [STAGES.index(t) if t in STAGES else len(STAGES) for t in named]
    return STAGES[: max(positions, default=len(STAGES)) + 1]


def needs_tasks(targets: Iterable[str]) -> bool:
    return "splits" in stages_reached(targets)
