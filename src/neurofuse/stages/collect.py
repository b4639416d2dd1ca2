"""Stage `features`: a modality's tables, from its scans' extractions or from its one file."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from neurofuse.cohort.people import People, require_people
from neurofuse.cohort.scans import owner
from neurofuse.cohort.table_rows import matched_rows
from neurofuse.cohort.variables import facts_of
from neurofuse.config.fields import Modality
from neurofuse.config.participants import PeopleSource
from neurofuse.errors import UserError, collecting, listing
from neurofuse.features.base import CohortKind
from neurofuse.io.names import name_of
from neurofuse.stages.combine import combined
from neurofuse.stages.modality import Collected, Outcome
from neurofuse.stages.pool import pooled


def run(
    base: Path,
    where: str,
    kind: Modality,
    nuisance: str | None,
    columns: dict[str, str],
    participants: PeopleSource | None,
    max_excluded: float,
    ids: list[str],
    notes: list[str],
    pool: tuple[str, list[str]],
    extractions: list[Path],
    series: Path,
    pictures: Path,
    features: Path,
    qc: Path,
    stored: Path,
) -> None:
    """`pool` holds the modality's name, and the cohorts to take it from if there are any."""
    problems: list[str] = []
    with collecting(problems, where):
        people = require_people(participants, base) if participants else People()
        if pool[1]:
            collected = pooled(*pool)
        elif isinstance(kind, CohortKind):
            collected = from_one_file(kind, people, base)
        else:
            collected = combined(ids, extractions, nuisance, facts_of(people, columns))
    if problems:
        raise UserError(*problems)
    _stop_if_many_failed(where, collected.outcomes, 1 if pool[1] else max_excluded)
    replace(collected, notes=[*collected.notes, *notes]).write(features, qc, stored)
    _remove_others(series, collected.ids("ok"))
    _remove_others(pictures, collected.ids("ok") + collected.ids("failed"))


def _remove_others(folder: Path, ids: list[str]) -> None:
    """Per-scan files are not Snakemake's outputs, so it leaves those of people who have gone."""
    current = set(ids)
    for path in folder.glob("[!.]*"):
        if owner(name_of(path.stem)) not in current:
            path.unlink()


def from_one_file(kind: CohortKind, people: People, base: Path) -> Collected:
    found, row_of = matched_rows(kind, people, base)
    assert found.block
    outcomes, rows, present = {}, [], found.block.present
    for person in people.included:
        if (row := row_of.get(person.id)) is None or not present[row]:
            outcomes[person.id] = Outcome("missing", "no row" if row is None else "no values")
            continue
        quality = {name: float(values[row]) for name, values in found.quality.items()}
        reason = found.failures.get(found.ids[row], "")
        outcomes[person.id] = Outcome("failed" if reason else "ok", reason, quality=quality)
        if not reason:
            rows.append(row)
    return Collected(outcomes, found.block.rows(np.array(rows, int)), found.legend, found.notes)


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
