"""One modality's features for the whole cohort, as the stages pass them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from neurofuse.data import Block
from neurofuse.evaluation.outliers import identical_rows, unusual_rows
from neurofuse.io.artifacts import read_tree, write_records, write_tree, write_tsv


@dataclass(frozen=True)
class Outcome:
    status: str
    """`ok`, `missing` (never acquired) or `failed`."""
    reason: str = ""
    flags: Sequence[str] = ()
    quality: Mapping[str, float] = field(default_factory=dict)


def write_modality(
    outcomes: Mapping[str, Outcome], block: Block, features: Path, qc: Path, stored: Path
) -> None:
    """`block` has a row for each outcome that is `ok`, in order."""
    ids = [id_ for id_, outcome in outcomes.items() if outcome.status == "ok"]
    rows = ([id_, *values.tolist()] for id_, values in zip(ids, block.values, strict=True))
    write_tsv(features, ["participant_id", *block.features.tolist()], rows)
    remarks = zip(unusual_rows(block), identical_rows(ids, block), strict=True)
    remarks_on = dict(zip(ids, remarks, strict=True))
    records = [
        {
            "participant_id": id_,
            "status": outcome.status,
            "reason": outcome.reason,
            "flags": "; ".join(filter(None, [*outcome.flags, *remarks_on.get(id_, ())])),
            **outcome.quality,
        }
        for id_, outcome in outcomes.items()
    ]
    write_records(qc, records)
    lost = {id_: outcome.status for id_, outcome in outcomes.items() if outcome.status != "ok"}
    write_tree(stored, {"ids": ids, "lost": lost, "block": vars(block)})


def read_modality(stored: Path) -> tuple[list[str], Block, dict[str, str]]:
    """The usable ids, their features, and the status of everyone else."""
    tree = read_tree(stored)
    return tree["ids"], Block(**tree["block"]), tree["lost"]
