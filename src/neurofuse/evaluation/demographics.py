"""A column of the participants table, summarised by class and tested between classes."""

from collections.abc import Iterator, Sequence

import numpy as np

from neurofuse.data import Array
from neurofuse.io.artifacts import Record


def numeric_rows(values: Array, labels: Array, classes: Sequence[str]) -> Iterator[Record]:
    from scipy import stats

    groups = [values[(labels == index) & ~np.isnan(values)] for index in range(len(classes))]
    test, p = None, np.nan
    if min(map(len, groups)) > 1:
        varying = sum(np.ptp(group) > 0 for group in groups)
        if len(groups) == 2 and varying:
            figures = [f for group in groups for f in (group.mean(), group.std(ddof=1), len(group))]
            test, p = "Welch's t-test", stats.ttest_ind_from_stats(*figures, equal_var=False).pvalue
        elif varying == len(groups):
            test, p = "Welch's ANOVA", stats.f_oneway(*groups, equal_var=False).pvalue
        elif len(np.unique(np.concatenate(groups))) > 1:  # Welch's ANOVA needs each to vary.
            test, p = "Kruskal-Wallis test", stats.kruskal(*groups).pvalue
    for name, group in zip(classes, groups, strict=True):
        mean = group.mean() if len(group) else np.nan
        sd = group.std(ddof=1) if len(group) > 1 else np.nan
        yield {"class": name, "n": len(group), "mean": mean, "sd": sd, "test": test, "p": p}


def categorical_rows(values: Array, labels: Array, classes: Sequence[str]) -> Iterator[Record]:
    """`values` are text, and empty where missing."""
    from scipy import stats

    levels = np.unique(values[values != ""]).tolist()
    counts = np.array([np.bincount(labels[values == x], minlength=len(classes)) for x in levels])
    test, p = None, np.nan
    if len(levels) > 1 and counts.sum(axis=0).all():
        exact = counts.shape == (2, 2)
        test = "Fisher's exact test" if exact else "chi-squared test"
        p = (stats.fisher_exact if exact else stats.chi2_contingency)(counts).pvalue
    for level, row in zip(levels, counts, strict=True):
        for name, count, n in zip(classes, row, counts.sum(axis=0), strict=True):
            yield {"level": level, "class": name, "n": n, "count": count, "test": test, "p": p}
