"""Stage `evaluate`: each method's top regions, SNPs and genes, and how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import isnan
from operator import itemgetter
from pathlib import Path

import numpy as np

from neurofuse.evaluation.analysis_names import is_whole
from neurofuse.evaluation.stability import stability
from neurofuse.io.artifacts import Record, grouped, read_records, write_records
from neurofuse.io.names import file_name

_RANKED = ["task", "method", "class", "modality", "rank"]


def run(
    analyses: list[tuple[str, str, bool]], top: int, with_genes: list[str], folder: Path
) -> None:
    """`analyses` holds each one's task, name, and whether it has a selector.

    `with_genes` names the modalities whose features table has a `genes` column.
    """
    genes_of = {
        (modality, row["snp"]): row["genes"]
        for modality in with_genes
        for row in read_records(folder / "features" / file_name(modality, ".tsv"))
        if row["genes"]
    }
    features, genes, stable = [], [], []
    for task, method, selects in analyses:
        own = folder / "tasks" / file_name(task) / file_name(method)
        where = {"task": task, "method": method}
        regions = read_records(own / "regions.tsv", ["frequency", "weight"])
        kept = [row for row in regions if abs(row["weight"]) > 0]
        features += [
            where | row | {"genes": genes_of.get((row["modality"], row["feature"]))}
            for row in _best(kept, top)
        ]
        if selects:
            stable += [where | row for row in _stability(own, regions)]
        if genes_of:
            genes += [where | row for row in _best(_genes(own, genes_of), top)]
    columns = [*_RANKED, "feature", "frequency", "weight", "coefficient", "genes"]
    write_records(folder / "top_features.tsv", features, columns)
    write_records(
        folder / "top_genes.tsv", genes, [*_RANKED, "gene", "frequency", "weight", "snps"]
    )
    columns = ["task", "class", "modality", "of", "method", "other", "shared", "jaccard", "names"]
    overlaps = [*_overlaps(features, "feature"), *_overlaps(genes, "gene")]
    write_records(folder / "overlap.tsv", overlaps, columns)
    columns = ["task", "method", "class", "modality", "features", "kept", "folds", "stability"]
    write_records(folder / "stability.tsv", stable, columns)


def _fold_count(method: Path) -> int:
    return len(grouped(read_records(method / "parameters.tsv"), "repeat", "fold"))


def _stability(method: Path, regions: Sequence[Record]) -> Iterator[Record]:
    """From each fold's set, since an average's `frequency` also counts part of a vote."""
    key, folds = itemgetter("class", "modality", "feature"), _fold_count(method)
    counts = Counter(map(key, read_records(method / "selected.tsv")))
    if counts.total() == folds * len(regions):
        return
    for (name, modality), rows in sorted(grouped(regions, "class", "modality").items()):
        times = np.array([counts[key(row)] for row in rows])
        sizes = {"features": len(rows), "kept": times.sum() / folds, "folds": folds}
        index = stability(times / folds, folds)
        yield {"class": name, "modality": modality, **sizes, "stability": index}


def _best(ranked: Sequence[Record], top: int) -> Iterator[Record]:
    for _, rows in sorted(grouped(ranked, "class", "modality").items()):
        yield from ({**row, "rank": rank} for rank, row in enumerate(rows[:top], start=1))


def _genes(method: Path, genes_of: Mapping[tuple[str, str], str]) -> list[Record]:
    """A fold keeps a gene if it keeps any of its SNPs. The weight is that of its strongest one."""
    folds, kept = _fold_count(method), defaultdict(list)
    for row in read_records(method / "selected.tsv", ["weight", "coefficient"]):
        row["size"] = abs(row["coefficient"] if isnan(row["weight"]) else row["weight"])
        for gene in filter(None, genes_of.get((row["modality"], row["feature"]), "").split(",")):
            kept[row["class"], row["modality"], gene].append(row)
    records: list[Record] = []
    for key, rows in sorted(kept.items()):
        sizes = [max(r["size"] for r in own) for own in grouped(rows, "repeat", "fold").values()]
        figures = len(sizes) / folds, sum(sizes) / folds, len({row["feature"] for row in rows})
        names = "class", "modality", "gene", "frequency", "weight", "snps"
        records.append(dict(zip(names, (*key, *figures), strict=True)))
    weighed = [record for record in records if record["weight"] > 0]
    return sorted(weighed, key=lambda record: -record["weight"])


def _overlaps(tops: Sequence[Record], column: str) -> Iterator[Record]:
    """Between methods on all of a task's modalities."""
    whole = [row for row in tops if is_whole(row["method"])]
    for (task, name, modality), rows in grouped(whole, "task", "class", "modality").items():
        sets = {m: {row[column] for row in own} for m, own in grouped(rows, "method").items()}
        for method, other in combinations(sets, 2):
            shared, either = sets[method] & sets[other], sets[method] | sets[other]
            where = {"task": task, "class": name, "modality": modality, "of": f"{column}s"}
            figures = {"shared": len(shared), "jaccard": len(shared) / len(either)}
            pair = {"method": method, "other": other, "names": ",".join(sorted(shared))}
            yield where | pair | figures
