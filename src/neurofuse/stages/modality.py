"""One modality's features for the whole cohort, as the stages pass them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from neurofuse.data import Block, Quality
from neurofuse.evaluation.outliers import identical_rows, unusual_rows
from neurofuse.io.artifacts import write_arrays, write_records, write_tsv


@dataclass(frozen=True)
class Outcome:
    status: str
    """`ok`, `missing` (never acquired) or `failed`."""
    reason: str = ""
    flags: Sequence[str] = ()
    quality: Quality = field(default_factory=dict)


@dataclass(frozen=True)
class Collected:
    outcomes: Mapping[str, Outcome]
    block: Block
    """A row for each outcome that is `ok`, in order."""
    legend: Sequence[Mapping[str, str]] = ()
    notes: Sequence[str] = ()

    def ids(self, status: str) -> list[str]:
        return [id_ for id_, outcome in self.outcomes.items() if outcome.status == status]

    def write(self, features: Path, qc: Path, stored: Path) -> None:
        ids, block = self.ids("ok"), self.block
        if self.legend:
            write_records(features, self.legend)
        else:
            rows = ([id_, *row.tolist()] for id_, row in zip(ids, block.values, strict=True))
            write_tsv(features, ["participant_id", *block.features.tolist()], rows)
        remarks = zip(unusual_rows(block), identical_rows(ids, block), strict=True)
        remarks_on = dict(zip(ids, remarks, strict=True))
        records = [
            {
                "participant_id": id_,
                "status": outcome.status,
                "reason": outcome.reason,
                "flags": "; ".join(
                    filter(None, dict.fromkeys([*outcome.flags, *remarks_on.get(id_, ())]))
                ),
                **outcome.quality,
            }
            for id_, outcome in self.outcomes.items()
        ]
        write_records(qc, records)
        texts = {"participant_id": ids, "failed": self.ids("failed"), "notes": self.notes}
        arrays = {name: value for name, value in vars(block).items() if value is not None}
        write_arrays(stored, arrays | {name: np.array(t, str) for name, t in texts.items()})


def read_modality(stored: Path) -> tuple[list[str], Block, list[str]]:
    """The usable ids, their features, and the ids whose data failed."""
    with np.load(stored) as file:
        block = Block(file["values"], file["features"], str(file["unit"]), file.get("nuisance"))
        return file["participant_id"].tolist(), block, file["failed"].tolist()


def read_notes(stored: Path) -> list[str]:
    with np.load(stored) as file:
        return file["notes"].tolist()
