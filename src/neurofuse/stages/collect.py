"""Stage `features`: a modality's tables, from its scans' extractions or from its one file."""

import sys
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.cohort.scans import located, shared_roles
from neurofuse.cohort.variables import read_facts
from neurofuse.config.fields import Modality
from neurofuse.config.study import ParticipantsTable
from neurofuse.data import Block, Quality
from neurofuse.errors import UserError, listing
from neurofuse.features.base import CohortKind
from neurofuse.io.artifacts import read_tree
from neurofuse.stages.modality import Collected, Outcome
from neurofuse.stages.scan_files import file_name


def run(
    base: Path,
    where: str,
    kind: Modality,
    nuisance: str | None,
    columns: dict[str, str],
    participants: ParticipantsTable | None,
    max_excluded: float,
    ids: list[str],
    extractions: list[Path],
    series: Path,
    pictures: Path,
    features: Path,
    qc: Path,
    stored: Path,
) -> None:
    if isinstance(kind, CohortKind):
        collected = _from_one_file(where, kind, base, ids)
    else:
        facts = read_facts(participants, base, columns) if participants else {}
        collected = _from_scans(where, nuisance, facts, extractions, ids)
    _stop_if_many_failed(where, collected.outcomes, max_excluded)
    collected.write(features, qc, stored)
    _remove_others(series, ".tsv", collected.ids("ok"))
    _remove_others(pictures, ".jpg", collected.ids("ok") + collected.ids("failed"))


def _remove_others(folder: Path, extension: str, ids: list[str]) -> None:
    """Per-scan files are not Snakemake's outputs, so it leaves those of people who have gone."""
    current = {file_name(id_, extension) for id_ in ids}
    for path in folder.glob(f"*{extension}"):
        if path.name not in current:
            path.unlink()


def _from_one_file(where: str, kind: CohortKind, base: Path, ids: list[str]) -> Collected:
    try:
        found = kind.read(located(shared_roles(kind, base), base), ids)
    except UserError as error:
        raise UserError(*(f"{where}: {problem}" for problem in error.problems)) from None
    assert found.block
    row_of, present = {id_: row for row, id_ in enumerate(found.ids)}, found.block.present
    outcomes, rows = {}, []
    for id_ in ids:
        if (row := row_of.get(id_)) is None or not present[row]:
            outcomes[id_] = Outcome("missing", "no row" if row is None else "no values")
            continue
        quality = {name: float(values[row]) for name, values in found.quality.items()}
        reason = found.failures.get(id_, "")
        outcomes[id_] = Outcome("failed" if reason else "ok", reason, quality=quality)
        rows += [] if reason else [row]
    return Collected(outcomes, found.block.rows(np.array(rows, int)), found.legend, found.notes)


def _from_scans(
    where: str,
    nuisance: str | None,
    facts: Mapping[str, Quality],
    extractions: list[Path],
    ids: list[str],
) -> Collected:
    parts = [read_tree(path) for path in extractions]
    scans = {id_: scan for part in parts for id_, scan in part["scans"].items()}
    for id_, scan in scans.items():
        if nuisance and "reason" not in scan:
            scan["quality"] = {**facts.get(id_, {}), **scan["quality"]}
            if not scan["quality"][nuisance] > 0:
                scan["reason"] = f"the participants table gives no positive {nuisance}. Fill it in."
    outcomes = {id_: _outcome(scans.get(id_)) for id_ in ids}
    usable = {id_: scans[id_] for id_, outcome in outcomes.items() if outcome.status == "ok"}
    units = {scan["unit"]: id_ for id_, scan in usable.items()}
    if len(units) > 1:
        examples = listing(f"{id_} in {unit or 'no unit'}" for unit, id_ in units.items())
        raise UserError(f"{where}: the scans differ in unit ({examples}). Use one kind of map.")
    values = np.array([scan["values"] for scan in usable.values()], float)
    sizes = np.array([s["quality"][nuisance] for s in usable.values()], float) if nuisance else None
    block = Block(values, np.array(parts[0]["features"]), next(iter(units), ""), sizes)
    return Collected(outcomes, block)


def _outcome(scan: Mapping[str, Any] | None) -> Outcome:
    if scan is None:
        return Outcome("missing", "no file")
    if "reason" in scan:
        return Outcome("failed", scan["reason"])
    return Outcome("ok", flags=scan["flags"], quality=scan["quality"])


def _stop_if_many_failed(where: str, outcomes: Mapping[str, Outcome], max_excluded: float) -> None:
    scans = {id_: outcome for id_, outcome in outcomes.items() if outcome.status != "missing"}
    failed = {id_: scan.reason for id_, scan in scans.items() if scan.status == "failed"}
    if len(failed) <= max_excluded * len(scans) + 1e-9 and len(failed) < len(scans):
        return
    reasons = [
        f"\n    {listing((id_ for id_ in failed if failed[id_] == reason), 3)}: {reason}"
        for reason, _ in Counter(failed.values()).most_common()
    ]
    print(*(f"{id_}: {reason}" for id_, reason in failed.items()), sep="\n", file=sys.stderr)
    some_left = len(failed) < len(scans)
    limit = f", and max_excluded allows {max_excluded:.0%}" if some_left else ""
    raise UserError(
        f"{where}: {len(failed)} of {len(scans)} scans are unusable{limit}. "
        f"The job's log, under logs/collect_features, lists them all.{''.join(reasons[:10])}"
    )
