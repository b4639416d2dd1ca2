"""The errors that users see."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(ValueError):
    """Problems that the user can fix. They stop the run, and are shown without a traceback."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return f"{len(self.problems)} problems:" + "".join(f"\n  - {p}" for p in self.problems)


class UnusableScan(UserError):
    """A lasting fault in one participant's files. It costs that participant only."""


@contextmanager
def collecting(problems: list[str], where: str = "") -> Iterator[None]:
    """Add a UserError's problems to a list and go on, so that all are reported at once."""
    try:
        yield
    except UserError as error:
        problems.extend(f"{where}: {problem}" if where else problem for problem in error.problems)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Name a few items and count the rest."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def suggestion(word: str, known: Sequence[str]) -> str:
    """The sentence that follows 'unknown word': the nearest known word, or else the choices."""
    by_lower_case = {choice.lower(): choice for choice in known}
    if nearest := get_close_matches(word.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {listing(known, 20)}."
