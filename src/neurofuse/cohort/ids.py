"""Ids that differ between two sources only in how they are written."""

import re
from collections.abc import Iterable, Sequence

from neurofuse.errors import UserError, listing


def refuse_near_misses(unmatched: Iterable[str], unclaimed: Iterable[str], source: str) -> None:
    """Stop at `sub-1` against `sub-01`, which would otherwise pass as never scanned."""
    by_key = {_loose(id_): id_ for id_ in unclaimed}
    pairs = [f"{id_} / {by_key[_loose(id_)]}" for id_ in unmatched if _loose(id_) in by_key]
    if pairs:
        raise UserError(
            f"ids are written differently in the participants table and in {source}: "
            f"{listing(pairs, 100)}. Write them the same way in both."
        )


def refuse_strangers(wanted: Sequence[str], listed: Sequence[str], source: str) -> None:
    """A further table must list some of the participants, and spell their ids as theirs does."""
    refuse_near_misses(sorted(set(wanted) - set(listed)), set(listed) - set(wanted), source)
    if wanted and set(wanted).isdisjoint(listed):
        raise UserError(
            f"{source} matches nobody: it lists {listing(listed, 3) or 'no id'}, and the "
            f"participants table lists {listing(wanted, 3)}. Check `id`."
        )


def _loose(id_: str) -> tuple[str, ...]:
    bare = re.sub(r"^sub-?|\.0$", "", id_.casefold())
    return tuple(part.lstrip("0") for part in re.findall(r"\d+|[^\W\d_]+", bare))
