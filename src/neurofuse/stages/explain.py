"""Stage `evaluate`: a task's features, each with its weight, pattern, effect and distribution."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from neurofuse.data import Array, Block, Dataset, as_floats, target_classes
from neurofuse.evaluation.effects import QUANTILES, activation_pattern, distribution, hedges_g
from neurofuse.evaluation.score_columns import target_columns
from neurofuse.io.artifacts import Record, grouped, read_records, write_records
from neurofuse.io.names import file_name
from neurofuse.stages.task import TaskData, load_chains
from neurofuse.transforms.base import fit_steps

_PATTERNS = ["method", "class", "modality", "feature", "rank", "frequency", "weight"]
_DISTRIBUTIONS = ["modality", "feature", "unit", "class", "n", "mean", "sd", *QUANTILES]
_LEAST_PROBABILITY = 1e-9


def run(
    methods: list[str],
    unsigned: list[str],
    chains: dict[str, list[dict[str, Any]]],
    top: int,
    dataset: Path,
    patterns: Path,
    distributions: Path,
) -> None:
    folders = {method: patterns.parent / file_name(method) for method in methods}
    regions = {
        method: read_records(folder / "regions.tsv", ["frequency", "weight", "coefficient"])
        for method, folder in folders.items()
    }
    for row in (row for method in unsigned for row in regions[method]):
        row["weight"] *= np.sign(row["coefficient"])
    data = _offered(TaskData.read(dataset).dataset.only(chains), regions[methods[0]])
    adjusted = _adjusted(data, chains)
    records = [
        {"method": method, **record}
        for method, folder in folders.items()
        for record in _patterns(data, adjusted, regions[method], _log_odds(data, folder))
    ]
    write_records(patterns, records, [*_PATTERNS, "pattern", "effect"])
    shown = {(r["modality"], r["feature"]) for r in records if r["rank"] and r["rank"] <= top}
    rows = [
        {"modality": modality, "feature": feature, "unit": block.unit, "class": name}
        | distribution(block, column, data.labels == index)
        for modality, block in data.blocks.items()
        for column, feature in enumerate(block.features.tolist())
        if (modality, feature) in shown
        for index, name in enumerate(data.classes)
    ]
    write_records(distributions, rows, _DISTRIBUTIONS)


def _offered(data: Dataset, regions: Sequence[Record]) -> Dataset:
    """With the features that passed some fold's filters, as floats."""
    blocks, by_modality = {}, grouped(regions, "modality")
    for modality, block in data.blocks.items():
        names = [row["feature"] for row in by_modality[modality]]
        block = block.columns(np.flatnonzero(np.isin(block.features, names)))
        blocks[modality] = replace(block, values=as_floats(block.values))
    return replace(data, blocks=blocks)


def _adjusted(data: Dataset, chains: Mapping[str, list[dict[str, Any]]]) -> dict[str, Block]:
    """Less confounds and sites, fitted on everyone. This only describes: no score comes of it."""
    steps = {m: [s for s in chain if s.corrects] for m, chain in load_chains(chains).items()}
    everyone = np.arange(len(data.ids))
    return fit_steps(steps, data.blocks, everyone, data.controls).apply(data.blocks)


def _log_odds(data: Dataset, folder: Path) -> Array:
    """By target and row, the mean over repeats. Unlike scores, these share a scale across folds."""
    columns = target_columns("probability", data.classes)
    tested = read_records(folder / "predictions.tsv", columns)
    row_of = {id_: row for row, id_ in enumerate(data.ids.tolist())}
    rows = np.array([row_of[record["participant_id"]] for record in tested])
    p = np.array([[record[column] for record in tested] for column in columns])
    p = p.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    totals = np.array([np.bincount(rows, odds, len(row_of)) for odds in np.log(p / (1 - p))])
    repeats = np.bincount(rows, minlength=len(row_of))
    return totals / np.where(repeats, repeats, np.nan)


def _patterns(
    data: Dataset, adjusted: Mapping[str, Block], regions: Sequence[Record], log_odds: Array
) -> Iterator[Record]:
    """In each modality's own order. A method that weighs no feature is ranked by its pattern."""
    found = {(row["class"], row["modality"], row["feature"]): row for row in regions}
    for index, scores in zip(target_classes(len(data.classes)), log_odds, strict=True):
        name, tested = data.classes[index], ~np.isnan(scores)
        for modality, block in adjusted.items():
            rows = [found[name, modality, feature] for feature in block.features.tolist()]
            pattern = activation_pattern(block.values[tested], scores[tested])
            effect = hedges_g(block.values, data.labels == index)
            weights = np.array([row["weight"] for row in rows])
            sizes = np.abs(np.nan_to_num(pattern if np.isnan(weights).any() else weights))
            ranks = np.argsort(np.argsort(-sizes, kind="stable")) + 1
            for k, row in enumerate(rows):
                figures = {"pattern": pattern[k], "effect": effect[k]}
                listed = {key: row[key] for key in _PATTERNS if key in row}
                yield listed | figures | {"rank": ranks[k] if sizes[k] else None}
