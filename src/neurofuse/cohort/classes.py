"""Which labels make up each class of a task."""

from collections.abc import Iterable

from neurofuse.cohort.visits import OUTCOMES
from neurofuse.config.study import Task
from neurofuse.errors import UserError, listing
from neurofuse.io.cells import spelling_key


def task_classes(task: Task, labels: Iterable[str]) -> tuple[tuple[str, ...], dict[str, int]]:
    """The names of a task's classes, and the class of each label that it uses.

    `MCI` also stands for `MCI-converter` and the other outcomes that `conversion` adds.
    """
    known = {spelling_key(label): label for label in labels if label}

    def meant_by(name: str) -> list[str]:
        keys = [spelling_key(name), *(f"{spelling_key(name)}-{each}" for each in OUTCOMES)]
        return [known[key] for key in keys if key in known]

    if unknown := [name for group in task.groups for name in group if not meant_by(name)]:
        choices = listing(sorted(known.values()), 20)
        raise UserError(
            *(f"nobody has the label '{x}'. The labels are: {choices}." for x in unknown)
        )
    class_of: dict[str, int] = {}
    for index, group in enumerate(task.groups):
        for label in (label for name in group for label in meant_by(name)):
            if class_of.setdefault(label, index) != index:
                raise UserError(f"the label '{label}' is in two classes. Keep it in one.")
    spelled = [sorted({known.get(spelling_key(name), name) for name in g}) for g in task.groups]
    return tuple(map("+".join, spelled)), class_of
