"""New people's confounds and sites, read as the training people's were."""

import math
from collections.abc import Mapping, Sequence

from neurofuse.cohort.variables import Variables, encoded, names_a_site
from neurofuse.data import Array
from neurofuse.errors import UserError, collecting, listing
from neurofuse.frozen.manifest import Manifest
from neurofuse.io.cells import is_missing, spelling_key

Remarks = Mapping[str, list[str]]
"""By id."""


def coded_confounds(
    manifest: Manifest, given: Variables, ids: Sequence[str], reasons: Remarks, notes: Remarks
) -> Array:
    """A row per id. It adds to the reasons of those who cannot be scored, and to the notes."""
    variables: Variables = {}
    problems: list[str] = []
    for name, levels in manifest.confounds.items():
        gap = "" if levels else math.nan
        own = {i: v for i, v in given[name].items() if not is_missing(str(v))}
        for id_ in (id_ for id_ in ids if id_ not in own):
            if name in manifest.figures:
                notes[id_].append(f"{name} is unknown, so it was not corrected for")
            else:
                reasons[id_].append(f"the confound '{name}' is empty")
        with collecting(problems):
            own = _as_levels(manifest, name, own, notes) if levels else own
        variables[name] = {id_: own.get(id_, gap) for id_ in ids}
    if problems:
        raise UserError(*problems)
    return encoded(variables, manifest.confounds, ids).values


def known_sites(manifest: Manifest, sites: Mapping[str, str], notes: Remarks) -> list[str]:
    """Each id's site as the model spells it, or empty."""
    spelled = {spelling_key(site): site for site in manifest.sites}
    for id_, site in sites.items():
        if spelling_key(site) not in spelled:
            which = f"the site '{site}' is new to the model" if site else "the site is not given"
            notes[id_].append(f"{which}, so its effect is left uncorrected")
    return [spelled.get(spelling_key(site), "") for site in sites.values()]


def is_site(manifest: Manifest, confound: str) -> bool:
    column = spelling_key(manifest.site_column or "")
    return names_a_site(confound) or spelling_key(confound) == column


def _as_levels(
    manifest: Manifest, name: str, given: Mapping[str, float | str], notes: Remarks
) -> dict[str, float | str]:
    levels = {spelling_key(level): level for level in manifest.confounds[name] or ()}
    unknown = {id_: v for id_, v in given.items() if spelling_key(str(v)) not in levels}
    if unknown and not (is_site(manifest, name) or name in manifest.figures):
        examples = listing((f"'{value}' for {id_}" for id_, value in unknown.items()), 3)
        raise UserError(
            f"the confound '{name}' is {examples}, which the model never saw. "
            f"Write it as one of: {listing(levels.values(), 20)}. Or else `exclude` them."
        )
    for id_, value in unknown.items():
        notes[id_].append(
            f"the {name} '{value}' is new to the model, so its effect is left uncorrected"
        )
    return {id_: levels.get(spelling_key(str(value)), "") for id_, value in given.items()}
