"""Which visit a dated scan or row belongs to, and what became of a person after a visit."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import TypeVar

from neurofuse.config.participants import Conversion
from neurofuse.io.cells import spelling_key

T = TypeVar("T")

OUTCOMES = CONVERTER, STABLE, REVERTER, UNKNOWN = "converter", "stable", "reverter", "unknown"
_DAYS_PER_MONTH = 365.25 / 12


def nearest(
    visits: Mapping[str, date], dated: Iterable[tuple[date, T]], within_days: float
) -> dict[str, list[T]]:
    """Each of one person's items goes to the nearest visit, which keeps its nearest day's.

    Ties go to the earlier. No item serves two visits.
    """
    offered: dict[str, list[tuple[int, date, T]]] = {}
    for day, item in dated:
        gap, _, visit = min((abs(day - own).days, own, visit) for visit, own in visits.items())
        if gap <= within_days:
            offered.setdefault(visit, []).append((gap, day, item))
    best = {visit: min(offer[:2] for offer in offers) for visit, offers in offered.items()}
    return {v: [o[2] for o in offers if o[:2] == best[v]] for v, offers in offered.items()}


def outcome(conversion: Conversion, day: date, history: Sequence[tuple[date, str]]) -> str:
    """For a visit with a `start` label. `history` holds the person's dated diagnoses, in order."""
    start, end = (set(map(spelling_key, labels)) for labels in (conversion.start, conversion.end))
    later = [((when - day).days, spelling_key(label)) for when, label in history if when > day]
    horizon = conversion.within_months * _DAYS_PER_MONTH
    for position, (days, label) in enumerate(later):
        if label in start:
            continue
        if days > horizon + conversion.grace_days:
            later = later[:position]
            break
        return CONVERTER if all(after in end for _, after in later[position:]) else REVERTER
    return STABLE if later and later[-1][0] >= horizon - conversion.grace_days else UNKNOWN
