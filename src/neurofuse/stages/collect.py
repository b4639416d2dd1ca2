"""Stage `features`: a modality's tables, from its scans' extractions or from its one file."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.cohort.scans import located, shared_roles
from neurofuse.config.fields import Modality
from neurofuse.data import Block
from neurofuse.errors import UserError, listing
from neurofuse.features.base import CohortKind
from neurofuse.io.artifacts import read_tree
from neurofuse.stages.extract import series_name
from neurofuse.stages.modality import Outcome, write_modality

Outcomes = Mapping[str, Outcome]


def run(
    base: Path,
    where: str,
    kind: Modality,
    max_excluded: float,
    ids: list[str],
    extractions: list[Path],
    series: Path,
    features: Path,
    qc: Path,
    stored: Path,
) -> None:
    if isinstance(kind, CohortKind):
        outcomes, block = _from_one_file(kind, base, ids)
    else:
        outcomes, block = _from_scans(where, extractions, ids)
    _stop_if_many_failed(where, outcomes, max_excluded)
    write_modality(outcomes, block, features, qc, stored)
    current = {series_name(id_) for id_, outcome in outcomes.items() if outcome.status == "ok"}
    for path in series.glob("*.tsv"):
        if path.name not in current:
            path.unlink()


def _from_one_file(kind: CohortKind, base: Path, ids: list[str]) -> tuple[Outcomes, Block]:
    listed, block = kind.read(located(shared_roles(kind, base), base))
    row_of, present = {id_: row for row, id_ in enumerate(listed)}, block.present
    outcomes, rows = {}, []
    for id_ in ids:
        if id_ in row_of and present[row_of[id_]]:
            rows.append(row_of[id_])
            share = float(np.isnan(block.values[row_of[id_]]).mean())
            outcomes[id_] = Outcome("ok", quality={"missing_share": share})
        else:
            outcomes[id_] = Outcome("missing", "no values" if id_ in row_of else "no row")
    return outcomes, block.rows(np.array(rows, int))


def _from_scans(where: str, extractions: list[Path], ids: list[str]) -> tuple[Outcomes, Block]:
    parts = [read_tree(path) for path in extractions]
    scans = {id_: scan for part in parts for id_, scan in part["scans"].items()}
    outcomes = {id_: _outcome(scans.get(id_)) for id_ in ids}
    usable = {id_: scans[id_] for id_, outcome in outcomes.items() if outcome.status == "ok"}
    units = {scan["unit"]: id_ for id_, scan in usable.items()}
    if len(units) > 1:
        examples = listing(f"{id_} in {unit or 'no unit'}" for unit, id_ in units.items())
        raise UserError(f"{where}: the scans differ in unit ({examples}). Use one kind of map.")
    values = np.array([scan["values"] for scan in usable.values()], float)
    return outcomes, Block(values, np.array(parts[0]["features"]), next(iter(units), ""))


def _outcome(scan: Mapping[str, Any] | None) -> Outcome:
    if scan is None:
        return Outcome("missing", "no file")
    if "reason" in scan:
        return Outcome("failed", scan["reason"])
    return Outcome("ok", flags=scan["flags"], quality=scan["quality"])


def _stop_if_many_failed(where: str, outcomes: Outcomes, max_excluded: float) -> None:
    scans = {id_: outcome for id_, outcome in outcomes.items() if outcome.status != "missing"}
    failed = {id_: scan.reason for id_, scan in scans.items() if scan.status == "failed"}
    if len(failed) <= max_excluded * len(scans) + 1e-9 and len(failed) < len(scans):
        return
    reasons = [
        f"\n    {listing((id_ for id_ in failed if failed[id_] == reason), 3)}: {reason}"
        for reason, _ in Counter(failed.values()).most_common()
    ]
    more = f"\n    and {len(reasons) - 10} more" if len(reasons) > 10 else ""
    raise UserError(
        f"{where}: {len(failed)} of {len(scans)} scans are unusable, and max_excluded allows "
        f"{max_excluded:.0%}. Put them right, or raise max_excluded.{''.join(reasons[:10])}{more}"
    )
