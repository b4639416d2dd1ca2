"""A model's card: whom it learned from, how well it did, and what it needs."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jinja2 import Environment, StrictUndefined

from neurofuse.data import Dataset
from neurofuse.errors import listing
from neurofuse.frozen.manifest import Recipe
from neurofuse.frozen.scoring import FrozenModel
from neurofuse.io.artifacts import Record, grouped
from neurofuse.transforms.snp_filter import SnpFilterSettings

# What each training fold did with the features is in the weights, and no concern of a user's files.
_NOT_SHOWN = {
    "scaling",
    "unit_norm",
    "snps",
    "genes",
    "adjust_head_size",
    *SnpFilterSettings.model_fields,
}


def card_text(
    frozen: FrozenModel,
    training: Dataset,
    design: str,
    metrics: Sequence[Record],
    demographics: Sequence[Record],
    warnings: Sequence[str],
) -> str:
    """`metrics` and `demographics` hold the model's own rows of the study's tables."""
    environment = Environment(
        undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True, finalize=_as_text
    )
    template = environment.from_string(Path(__file__).with_suffix(".md").read_text("utf-8"))
    members = [training.labels == index for index in range(len(training.classes))]
    people = [len(set(training.persons[own])) for own in members]
    population = {"People": people}
    if (visits := [int(own.sum()) for own in members]) != people:
        population["Visits"] = visits
    described = {
        f"{variable}: {level}" if level else f"{variable}, mean (SD)": list(map(_summary, rows))
        for (variable, level), rows in grouped(demographics, "variable", "level").items()
    }
    manifest = frozen.manifest
    return template.render(
        model=manifest,
        population=population | described,
        design=design,
        warnings=warnings,
        metrics=[(_title(row["metric"]), *_figures(row)) for row in metrics],
        inputs=[_input(frozen, modality, recipe) for modality, recipe in manifest.recipes.items()],
        holds_rows=frozen.model.holds_rows,
        has_loner=_has_loner(training, list(frozen.features)),
        is_linear=not np.isnan(frozen.model.coefficients).any(),
        has_threshold=frozen.model.threshold != 0,
    )


def _has_loner(training: Dataset, modalities: Sequence[str]) -> bool:
    """The correction for a site or level that has one row is that row's distance from the mean."""
    for block in (training.blocks[modality] for modality in modalities):
        own = block.rows(block.present)
        groups = [] if own.nuisance is None else list(own.nuisance.T)
        groups = [column for column in groups if len(np.unique(column)) == 2]
        for column in groups + ([] if own.sites is None else [own.sites]):
            if np.unique(column, return_counts=True)[1].min() == 1:
                return True
    return False


def _as_text(value: object) -> str:
    """So that Markdown shows users' names as they are."""
    return "".join(f"\\{c}" if c in "\\`*<|[" else c for c in " ".join(str(value).splitlines()))


def _title(metric: str) -> str:
    return metric.replace("auc", "AUC").replace("brier", "Brier score").replace("_", " ")


def _summary(row: Record) -> str:
    if row["level"]:
        return row["count"]
    return "n/a" if math.isnan(row["sd"]) else f"{row['mean']:.4g} ({row['sd']:.3g})"


def _figures(row: Record) -> tuple[str, str]:
    interval = "n/a" if math.isnan(row["ci_low"]) else "{ci_low:.2f} to {ci_high:.2f}"
    return f"{row['value']:.3f}", interval.format_map(row)


def _input(frozen: FrozenModel, modality: str, recipe: Recipe) -> list[str]:
    settings = [
        f"{key}: {listing(value, 12) if isinstance(value, list) else str(value).lower()}"
        for key, (value, *_) in recipe.settings.items()
        if value is not None and key not in _NOT_SHOWN
    ]
    if atlas := recipe.atlas:
        settings.insert(0, f"atlas: {atlas.name or atlas.image}")
    if recipe.regresses:
        settings.append("each run's confounds regressed out")
    if recipe.nuisance:
        settings.append(f"adjusted for {recipe.defaults.get(recipe.nuisance) or recipe.nuisance}")
    needed = "none: it gives a confound"
    if features := frozen.features.get(modality):
        unit = f" ({features.unit})" if features.unit else ""
        names = features.names[features.used]
        needed = f"{len(names)}{unit}: {listing(names, len(names) if len(names) <= 12 else 3)}"
    return [modality, " or ".join(recipe.kinds), needed, "; ".join(settings)]
