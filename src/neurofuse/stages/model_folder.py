"""Stage `model`: fitted weights, with all that must go with them, as a `model/` folder."""

from pathlib import Path
from typing import Any

from neurofuse.atlas import AtlasChoice
from neurofuse.config.fields import Modality
from neurofuse.evaluation.pitfalls import without_ids
from neurofuse.frozen.card import card_text
from neurofuse.frozen.folder import CARD, write_folder
from neurofuse.frozen.manifest import Manifest
from neurofuse.frozen.recipes import Luggage, recipe_of
from neurofuse.io.artifacts import Record, read_records, write_text
from neurofuse.io.names import file_name
from neurofuse.stages.task import TaskData


def run(
    base: Path,
    study: dict[str, Any],
    sources: dict[str, list[tuple[Modality, AtlasChoice]]],
    harmonize: bool,
    design: str,
    cohort: Path,
    dataset: Path,
    weights: Path,
    folder: Path,
) -> None:
    """`study` holds the Manifest's fields that the config settles."""
    task, luggage = TaskData.read(dataset), Luggage()
    recipes = {modality: recipe_of(own, base, luggage) for modality, own in sources.items()}
    manifest = Manifest(
        **study,
        classes=list(task.dataset.classes),
        recipes=recipes,
        confounds=dict(task.confounds),
        sites=sorted(set(task.sites)) if harmonize else [],
        bundled=luggage.bundled,
    )
    legends = {
        modality: read_records(cohort / "features" / file_name(modality, ".tsv"))
        for modality, recipe in recipes.items()
        if "genotypes" in recipe.kinds
    }
    frozen = write_folder(folder, manifest, weights, luggage.copies, legends)

    def own_rows(table: str, *numeric: str) -> list[Record]:
        rows = read_records(cohort / f"{table}.tsv", numeric)
        return [
            row
            for row in rows
            if row["task"] == manifest.task and row.get("method", "") in ("", manifest.method)
        ]

    metrics = own_rows("metrics", "value", "ci_low", "ci_high")
    demographics = own_rows("demographics", "mean", "sd")
    warnings = [without_ids(r["warning"]) for r in own_rows("warnings") if r["level"] == "warning"]
    card = card_text(frozen, task.dataset, design, metrics, demographics, warnings)
    write_text(folder / CARD, card)
