"""What `predict` scores: a cohort's extractions and tables, as a frozen model takes them."""

import math
from dataclasses import replace
from pathlib import Path

from neurofuse.cohort.survey import Survey
from neurofuse.cohort.variables import Variables
from neurofuse.errors import UserError, collecting
from neurofuse.features.base import CohortKind
from neurofuse.frozen.confounds import is_site
from neurofuse.frozen.manifest import Manifest
from neurofuse.frozen.newcomers import Measured, Newcomers
from neurofuse.io.cells import spelling_key
from neurofuse.io.names import file_name
from neurofuse.stages.collect import from_one_file
from neurofuse.stages.combine import combined
from neurofuse.stages.modality import Collected


def newcomers(
    manifest: Manifest, survey: Survey, extractions: dict[str, list[Path]], kept_in: Path | None
) -> Newcomers:
    """It collects as a run does, however many scans have failed. `kept_in` gets the same tables."""
    collected: dict[str, Collected] = {}
    problems: list[str] = []
    for modality, kind in survey.settings.modalities.items():
        with collecting(problems, modality):
            if isinstance(kind, CohortKind):
                own = from_one_file(kind, survey.people, survey.base)
            else:
                nuisance, facts = manifest.recipes[modality].nuisance, survey.facts.get(modality)
                own = combined(survey.ids, extractions[modality], nuisance, facts or {})
            shape = len(own.ids("ok")), len(own.block.features)
            own = replace(own, block=replace(own.block, values=own.block.values.reshape(shape)))
            if kept_in:
                _keep(own, modality, kept_in)
            collected[modality] = own
    if problems:
        raise UserError(*problems)
    confounds = column_confounds(manifest, survey)
    for name, (modality, column) in manifest.figures.items():
        outcomes = collected[modality].outcomes if modality in collected else {}
        confounds[name] = {i: o.quality.get(column, math.nan) for i, o in outcomes.items()}
    measured = {m: _measured(manifest, survey, m, own) for m, own in collected.items()}
    return Newcomers(_sites(manifest, survey), measured, confounds)


def _keep(collected: Collected, modality: str, folder: Path) -> None:
    table, stored = (file_name(modality, extension) for extension in (".tsv", ".npz"))
    features = folder / "features"
    collected.write(features / table, folder / "qc" / table, features / stored)


def column_confounds(manifest: Manifest, survey: Survey) -> Variables:
    """Each is a number or a category as it was in training, whatever these few rows suggest."""
    table, problems, confounds = survey.people.table, list[str](), Variables()
    for name, levels in manifest.confounds.items():
        if name in manifest.figures:
            continue
        with collecting(problems, f"the model needs the confound '{name}'"):
            if levels and is_site(manifest, name) and (manifest.pooled or not table.has(name)):
                confounds[name] = dict(_sites(manifest, survey))
            else:
                cells = table.text(name) if levels else table.numbers([name])[:, 0].tolist()
                confounds[name] = dict(zip(survey.ids, cells, strict=True))
    if problems:
        raise UserError(*problems)
    return confounds


def _sites(manifest: Manifest, survey: Survey) -> dict[str, str]:
    """From the column that the config names, else from the one that training used."""
    sites = {person.id: person.site for person in survey.people.included}
    if manifest.pooled:  # Each cohort was a site.
        known = [*manifest.sites, *(manifest.confounds.get("site") or ())]
        is_known = spelling_key(survey.name) in map(spelling_key, known)
        return {id_: site if site and not is_known else survey.name for id_, site in sites.items()}
    column, table = manifest.site_column, survey.people.table
    if column and table.has(column) and not any(sites.values()):
        return dict(zip(sites, table.text(column), strict=True))
    return sites


def _measured(manifest: Manifest, survey: Survey, modality: str, own: Collected) -> Measured:
    kind, trained = survey.settings.modalities[modality].kind, manifest.recipes[modality].kinds
    shared = [f"read as {kind}, but the model learned from {trained[0]}"] * (kind not in trained)
    return Measured(
        own.ids("ok"),
        own.block,
        {id_: outcome.reason for id_, outcome in own.outcomes.items()},
        {id_: [*outcome.flags, *shared] for id_, outcome in own.outcomes.items()},
    )
