"""What each volume of an ASL series is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice, takewhile
from pathlib import Path
from typing import get_args

from neurofuse.errors import UnusableScan, UserError, listing, suggestion
from neurofuse.io.text import read_text
from neurofuse.preprocess.asl.settings import VolumeType

_COLUMN = "volume_type"
_TYPES = {name.lower(): name for name in get_args(VolumeType)}


@dataclass(frozen=True)
class Context:
    types: Sequence[str]

    def of_type(self, name: str) -> list[int]:
        return [volume for volume, found in enumerate(self.types) if found == name]

    @cached_property
    def pairs(self) -> list[tuple[int, int]]:
        """Control and label. A volume joins the latest of the other type that is still alone."""
        alone: list[int] = []
        pairs = []
        for volume in sorted(self.of_type("control") + self.of_type("label")):
            if not alone or self.types[alone[-1]] == self.types[volume]:
                alone.append(volume)
            elif self.types[volume] == "control":
                pairs.append((volume, alone.pop()))
            else:
                pairs.append((alone.pop(), volume))
        return pairs

    @property
    def paired(self) -> list[int]:
        return sorted(volume for pair in self.pairs for volume in pair)

    @property
    def unpaired(self) -> list[int]:
        return sorted({*self.of_type("control"), *self.of_type("label")} - set(self.paired))

    @property
    def signal(self) -> list[int]:
        """The volumes to quantify. There are none if the series holds only a finished map."""
        return self.paired or self.of_type("deltam")


def read_context(table: Path | None, order: Sequence[str] | None, n_volumes: int) -> Context:
    if order:
        context = Context(_fitted(order, n_volumes))
    elif table:
        context = Context(_listed(table, n_volumes))
    elif n_volumes == 1:
        raise UnusableScan(
            "the scan has one volume and no aslcontext.tsv. For a finished CBF map use "
            "`kind: cbf`, and for a difference image set `volume_order: [deltam]`."
        )
    else:
        raise UnusableScan(
            "no aslcontext.tsv says which volume is which. Put one beside the scan, or set "
            "`volume_order`, such as [m0scan, label, control]."
        )
    if not (context.signal or context.of_type("cbf")):
        raise UnusableScan(
            "the series has no control and label pair, and no deltam or cbf volume. "
            "Check the path, and aslcontext.tsv or `volume_order`."
        )
    return context


def _fitted(order: Sequence[str], n_volumes: int) -> list[str]:
    leading = list(takewhile("m0scan".__eq__, order))
    trailing = list(takewhile("m0scan".__eq__, reversed(order[len(leading) :])))
    repeating = order[len(leading) : len(order) - len(trailing)]
    if len(order) > n_volumes:
        raise UnusableScan(
            f"`volume_order` lists {len(order)} volumes, but the series has {n_volumes}. "
            "Correct it."
        )
    between = n_volumes - len(leading) - len(trailing)
    return [*leading, *islice(cycle(repeating), between), *trailing]


def _listed(table: Path, n_volumes: int) -> list[str]:
    table.open("rb").close()  # `read_text` would make a lasting fault of a passing one.
    try:
        rows = [line.split("\t") for line in read_text(table).splitlines() if line.strip()]
    except UserError:
        rows = []
    header, *body = [[cell.strip(' "').lower() for cell in row] for row in rows] or [[]]
    if _COLUMN not in header:
        raise UnusableScan(f"{table.name} has no column '{_COLUMN}'. Put that on its first line.")
    column = header.index(_COLUMN)
    cells = [row[column] if column < len(row) else "" for row in body]
    if unknown := sorted(set(cells) - set(_TYPES)):
        raise UnusableScan(
            f"{table.name} has an unknown volume type: {listing(map(repr, unknown), 3)}. "
            + suggestion(unknown[0], list(_TYPES.values()))
        )
    if len(cells) != n_volumes:
        raise UnusableScan(
            f"{table.name} lists {len(cells)} volumes, but the series has {n_volumes}. "
            "Correct it, or set `volume_order`."
        )
    return [_TYPES[cell] for cell in cells]
