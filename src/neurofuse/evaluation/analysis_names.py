"""An analysis bears its method's name. One on a subset, or a baseline, adds what it sees."""

from collections.abc import Iterable

SUBSET_MARK = "@"


def subset_name(method: str, modalities: Iterable[str]) -> str:
    return method + SUBSET_MARK + "+".join(modalities)


def is_whole(name: str) -> bool:
    """Whether it uses all of the task's modalities, and so is no subset or baseline."""
    return SUBSET_MARK not in name


def method_of(name: str) -> str:
    return name.partition(SUBSET_MARK)[0]


def subset_of(name: str) -> str:
    """As in `fdg+gm`, or empty for a whole one."""
    return name.partition(SUBSET_MARK)[2]
