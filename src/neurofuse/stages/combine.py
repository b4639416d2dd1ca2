"""Stage `features`: a modality's extractions, made into one row per participant."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from neurofuse.cohort.scans import owner
from neurofuse.data import Array, Block, Quality
from neurofuse.errors import UserError, listing
from neurofuse.io.artifacts import read_tree
from neurofuse.stages.modality import Collected, Outcome

Scan = dict[str, Any]
"""An Extraction's fields, or the `reason` why there is none."""


def combined(
    ids: Sequence[str],
    extractions: Sequence[Path],
    nuisance: str | None,
    facts: Mapping[str, Quality],
) -> Collected:
    parts = [read_tree(path) for path in extractions]
    scans = dict(sorted((key, scan) for part in parts for key, scan in part["scans"].items()))
    good = {key: scan for key, scan in scans.items() if "reason" not in scan}
    units = {scan["unit"]: key for key, scan in good.items()}
    if len(units) > 1:
        examples = listing(f"{key} in {unit or 'no unit'}" for unit, key in units.items())
        raise UserError(f"the scans differ in unit ({examples}). Use one kind of map.")
    named = dict.fromkeys(name for scan in good.values() for name in scan["features"])
    features = list(named) or parts[0]["features"]
    by_owner = defaultdict(list)
    for key, scan in scans.items():
        by_owner[owner(key)].append(scan)
    outcomes = {id_: _outcome(by_owner[id_], nuisance, facts.get(id_, {})) for id_ in ids}
    usable = [id_ for id_ in ids if outcomes[id_].status == "ok"]
    values = np.array([_mean(by_owner[id_], features) for id_ in usable], float)
    sizes = (
        np.array([[outcomes[id_].quality[nuisance]] for id_ in usable], float) if nuisance else None
    )
    return Collected(outcomes, Block(values, np.array(features), next(iter(units), ""), sizes))


def _outcome(scans: Sequence[Scan], nuisance: str | None, facts: Quality) -> Outcome:
    good = [scan for scan in scans if "reason" not in scan]
    reasons = [scan["reason"] for scan in scans if "reason" in scan]
    if not good:
        return Outcome("failed", "; ".join(reasons)) if scans else Outcome("missing", "no file")
    quality = {**facts, **good[0]["quality"]}
    if len(scans) > 1:
        for name, value in good[0]["quality"].items():
            if not isinstance(value, str):
                quality[name] = fmean(s["quality"][name] for s in good if name in s["quality"])
        quality["scans_averaged"] = len(good)
    if nuisance and not quality.get(nuisance, 0) > 0:
        return Outcome("failed", f"there is no positive {nuisance} to adjust for. Fill it in.")
    flags = [flag for scan in good for flag in scan["flags"]]
    return Outcome("ok", "", [*flags, *(f"left out of the mean: {r}" for r in reasons)], quality)


def _mean(scans: Sequence[Scan], features: Sequence[str]) -> Array:
    """Each feature's, over the scans that have it."""
    rows = np.array([_in_order(scan, features) for scan in scans if "reason" not in scan])
    counts = np.count_nonzero(~np.isnan(rows), axis=0)
    return np.nansum(rows, axis=0) / np.where(counts > 0, counts, np.nan)


def _in_order(scan: Scan, features: Sequence[str]) -> Sequence[float]:
    if not scan["features"]:  # Its values are the atlas's regions.
        return scan["values"]
    by_name = dict(zip(scan["features"], scan["values"].tolist(), strict=True))
    return [by_name.get(name, np.nan) for name in features]
