"""Which of a task's analyses are compared with which."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from neurofuse.data import COVARIATES
from neurofuse.evaluation.analysis_names import is_whole, method_of, subset_name
from neurofuse.evaluation.comparisons import holm, paired_difference
from neurofuse.evaluation.performance import Performance
from neurofuse.io.artifacts import Record
from neurofuse.metrics import OVERALL

Used = Mapping[str, Sequence[str]]
"""Each analysis's modalities."""


def comparisons(used: Used, of: Mapping[str, Performance]) -> list[Record]:
    whole = [name for name in used if is_whole(name)]
    alone = {name: own[0] for name, own in used.items() if name not in whole and len(own) == 1}
    families = {
        "methods": [(method, other) for other, method in combinations(whole, 2)],
        "modalities": [
            (method, other)
            for method in whole
            for other, modality in alone.items()
            if other == subset_name(method, [modality]) and modality in used[method]
        ],
        "covariates": [(m, other) for m in whole for other in alone if alone[other] == COVARIATES],
    }
    return [
        row | {"family": family}
        for family, pairs in families.items()
        for row in _differences([{"method": m, "other": other} for m, other in pairs], of)
    ]


def gains(used: Used, of: Mapping[str, Performance]) -> list[Record]:
    """Between one method's analyses that differ by a single modality."""
    by_content = {(method_of(name), frozenset(own)): name for name, own in used.items()}
    pairs = [
        {"method": method, "added": added, "other": other}
        for (title, own), method in by_content.items()
        for added in sorted(own)
        if (other := by_content.get((title, own - {added})))
    ]
    return list(_differences(pairs, of))


def _differences(pairs: Sequence[Record], of: Mapping[str, Performance]) -> Iterator[Record]:
    for metric in OVERALL:
        rows = []
        for pair in pairs:
            first, second = (of[pair[side]].estimates[metric] for side in ("method", "other"))
            rows.append({**pair, "metric": metric, **paired_difference(first, second)})
        for row, adjusted in zip(rows, holm([row["p"] for row in rows]), strict=True):
            yield row | {"p_holm": adjusted}
