"""What a task's baselines and design say about its figures, in plain words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan

from neurofuse.data import ABSENCE, Array
from neurofuse.errors import listing
from neurofuse.evaluation.analysis_names import subset_name
from neurofuse.evaluation.comparisons import ALPHA
from neurofuse.evaluation.contrasts import Used
from neurofuse.evaluation.intervals import CHANCE_AUC, Estimate
from neurofuse.evaluation.performance import Performance
from neurofuse.evaluation.subgroups import subgroup_rows
from neurofuse.io.artifacts import Record, grouped

_NEGLIGIBLE_AUC = 0.01
_MOSTLY = 0.8
_FEWEST_FITS = 5


@dataclass(frozen=True)
class Corrections:
    covariates: tuple[str, ...] = ()
    """What the covariates baseline sees."""
    removed: tuple[str, ...] = ()
    """Those of them that are taken out of the features."""
    on_controls: bool = False
    combat: bool = False


def remark(topic: str, text: str, level: str = "warning") -> Record:
    return {"warning": text, "level": level, "topic": topic}


def beats_chance(auc: Estimate) -> bool:
    return auc.interval()[0] > CHANCE_AUC


def baseline_verdicts(
    used: Used, of: Mapping[str, Performance], compared: Sequence[Record], corrections: Corrections
) -> Iterator[Record]:
    aucs = {name: performance.estimates["auc"] for name, performance in of.items()}
    families = grouped((row for row in compared if row["metric"] == "auc"), "family")
    if "covariates" in families:
        yield from _covariates(families["covariates"], aucs, corrections)
    for method, rows in grouped(families.get("modalities", []), "method").items():
        yield from ({"method": method} | row for row in _fusion(rows, aucs, used))
    for name, modalities in used.items():
        if list(modalities) == [ABSENCE] and beats_chance(aucs[name]):
            yield {"method": name} | remark(
                "absence",
                "Which modalities a person lacks predicts the label by itself (AUC "
                f"{aucs[name].value:.2f}), so the other figures may owe something to that.",
            )


def _covariates(
    rows: Sequence[Record], aucs: Mapping[str, Estimate], corrections: Corrections
) -> Iterator[Record]:
    if not beats_chance(baseline := aucs[rows[0]["other"]]) or _is_ahead(rows[0], "p_holm"):
        return
    if any(_is_ahead(row, "p_holm") for row in rows):  # The first is still the one reported.
        rows = rows[:1]
    best = max(rows, key=lambda row: row["difference"])
    names = listing(corrections.covariates, 20)
    if best["difference"] <= _NEGLIGIBLE_AUC:
        better = ", or better" if best["difference"] < -_NEGLIGIBLE_AUC else ""
        finding = f"Covariates alone ({names}) do as well as the images{better}"
    else:
        finding = f"Covariates alone ({names}) may do as well as the images"
    left = [name for name in corrections.covariates if name not in corrections.removed]
    if not corrections.removed:
        meaning = "The images may only reflect them. Match the groups, or name them as `confounds`."
    elif left:
        meaning = f"The images may only reflect {listing(left, 20)}, which nothing removed."
    else:
        meaning = (
            "The groups differ in them. They were removed from the features, so the images' "
            "figure is what is left after that, and it can understate the disease."
        )
    method = best["method"] + (f", the best of {len(rows)} methods" if len(rows) > 1 else "")
    figures = f"AUC {baseline.value:.2f}, against {aucs[best['method']].value:.2f} for {method}"
    yield remark("covariates", f"{finding}: {figures}. {meaning}")


def _fusion(rows: Sequence[Record], aucs: Mapping[str, Estimate], used: Used) -> Iterator[Record]:
    """Fusion has to beat every modality, which needs no correction for their number."""
    if not (unbeaten := [row for row in rows if not _is_ahead(row, "p")]):
        return
    rival = min(unbeaten, key=lambda row: row["difference"])
    fused, alone, modality = aucs[rival["method"]], aucs[rival["other"]], used[rival["other"]][0]
    figures = f"AUC {fused.value:.2f}, against {alone.value:.2f} for {modality} alone"
    if rival["ci_low"] <= rival["ci_high"]:
        figures += " (difference {ci_low:+z.2f} to {ci_high:+z.2f})".format_map(rival)
    if len(rows) > 1:
        figures += f". That one was picked from {len(rows)} after the test, which flatters it"
    if rival["difference"] <= _NEGLIGIBLE_AUC:
        yield remark("fusion", f"Fusion adds nothing to the best single modality: {figures}.")
    else:
        yield remark("fusion", f"The gain from fusion could be chance: {figures}.", "note")


def _is_ahead(comparison: Record, p: str) -> bool:
    return bool(comparison["difference"] > 0 and comparison[p] < ALPHA)


def partial_verdicts(
    method: str, of: Mapping[str, Performance], having: Mapping[str, Array]
) -> Iterator[Record]:
    """A modality alone is also scored on those who lack it, and so reads low."""
    for modality, rows in having.items():
        if rows.any() and not rows.all():
            alone = _auc_among(of[subset_name(method, [modality])], rows)
            fused = _auc_among(of[method], rows)
            people = of[method].scored.rows(rows).people
            yield {"method": method} | remark(
                "fusion",
                f"The figure for {modality} alone counts those who lack it, so it reads low. Among "
                f"the {people} who have it, its AUC is {alone:.2f}, and fusion's is {fused:.2f}.",
            )


def _auc_among(performance: Performance, rows: Array) -> float:
    figures = subgroup_rows(performance.scored, {"": rows})
    return next((row["value"] for row in figures if row["metric"] == "auc"), nan)


def design_verdicts(
    performance: Performance, unseen_sites: Sequence[str], corrections: Corrections
) -> Iterator[Record]:
    if corrections.on_controls:
        yield remark(
            "confounds",
            "Confounds were fitted on controls alone, which can leave confounding: a pure age "
            "effect may still pass for disease. Compare with `fit_confounds_on: all`.",
        )
    if corrections.combat and unseen_sites:
        yield remark(
            "combat",
            "A held-out site is unseen by ComBat, so these were tested uncorrected: "
            f"{listing(unseen_sites, 3)}. A site's offset can trade sensitivity for specificity.",
        )
    if performance.basis == "pooled":
        within = performance.auc_within_folds
        advice = (
            "Prefer folds that hold every class."
            if isnan(within)
            else f"Within the folds that hold every class, the first method's AUC is {within:.2f}."
        )
        yield remark(
            "basis",
            "Some test folds lack a class, so AUC comes from the folds' pooled scores. That mixes "
            "models: a weak effect can read too low, even far under chance, and where folds are "
            f"sites, their differences count too. {advice}",
        )
    elif performance.basis == "weighted_folds":
        yield remark("basis", "The test folds are unequal, so larger ones count for more.", "note")


def nonlinear_verdicts(corrections: Corrections) -> Iterator[Record]:
    if corrections.removed:
        yield remark(
            "confounds",
            f"A nonlinear classifier can read {listing(corrections.removed, 20)} back from "
            "features that are discrete or skewed, so this may be confounded. Trust a linear one.",
        )


def fit_verdicts(fits: Sequence[Record], grid: Mapping[str, Sequence[float]]) -> Iterator[Record]:
    """From a method's parameters.tsv. `grid` holds the searched values of numeric parameters."""
    for column, bad, what in (
        ("fell_back", "true", "no feature passed the selector, so the top-ranked one was kept"),
        ("converged", "false", "a solver stopped before it had converged"),
    ):
        if count := sum(fit.get(column) == bad for fit in fits):
            yield remark("fit", f"In {count} of {len(fits)} fits, {what}.")
    edges = []
    for name, values in grid.items():
        chosen = Counter(float(fit[name]) for fit in fits if fit.get(name))
        # Of two values, either is an edge.
        if len(values) > 2 and len(fits) >= _FEWEST_FITS:
            edges += [
                f"{name} was its grid's {end}, {value:g}, in {chosen[value]} of {len(fits)} fits"
                for end, value in (("lowest", min(values)), ("highest", max(values)))
                if chosen[value] >= _MOSTLY * len(fits)
            ]
    if edges:
        yield remark("grid", "; ".join(edges) + ".", "note")
