"""The config under which new people's features are extracted: their files, the model's settings."""

from collections.abc import Mapping
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from neurofuse.atlas.loading import AtlasFiles
from neurofuse.cohort.people import People, require_people
from neurofuse.cohort.table_rows import keys_in
from neurofuse.config.layouts import with_layout
from neurofuse.config.participants import ParticipantsTable
from neurofuse.config.study import Cohort, Study
from neurofuse.errors import UserError, collecting, listing, suggestion
from neurofuse.features import KINDS
from neurofuse.features.base import Kind
from neurofuse.features.table import FeatureTable
from neurofuse.frozen.folder import snp_file
from neurofuse.frozen.manifest import Recipe
from neurofuse.frozen.recipes import defining_keys, file_digests, regresses, template_of
from neurofuse.frozen.scoring import FrozenModel
from neurofuse.io.cells import is_missing, spelling_key
from neurofuse.io.tables import read_table

Keys = dict[str, Any]
# Each pair gives the same features, from files at another stage of processing.
_KINDRED = ({"gm", "t1w"}, {"cbf", "asl"}, {"bold", "timeseries"})
_TRAINING_ONLY = ("label", "conversion", "person")


def chosen_cohorts(
    frozen: FrozenModel, config: Keys, wanted: list[str]
) -> tuple[dict[str, Keys], list[str]]:
    """The cohorts to score, and a note on each of the others. A pool stands for its cohorts."""
    cohorts = _section(config, "cohorts", "the config")
    _refuse_unknown_keys(config, Study, "")
    for name in (name for name in wanted if name not in cohorts):
        raise UserError(f"--cohort: there is no cohort '{name}'. {suggestion(name, list(cohorts))}")
    own = {name: _section(cohorts, name, "cohorts") for name in cohorts}
    members = {m for name in wanted for m in _as_list(own[name].get("pool")) or [name]}
    fitting, notes = {}, list[str]()
    for name, cohort in own.items():
        if cohort.get("pool") or (wanted and name not in members):
            continue
        _refuse_unknown_keys(cohort, Cohort, f"cohorts.{name}.")
        modalities = _section(cohort, "modalities", f"cohorts.{name}")
        lacking = [m for m in frozen.manifest.recipes if m not in modalities]
        enough = frozen.manifest.keeps_incomplete and not frozen.features.keys().isdisjoint(
            modalities
        )
        if lacking and not enough:
            notes.append(
                f"cohorts.{name} has {listing(modalities)}, but the model needs a modality named "
                f"{listing(lacking)}."
            )
        else:
            fitting[name] = {"atlas": config.get("atlas"), **cohort}
    if not fitting or (wanted and notes):
        raise UserError(*notes or ["the config has no cohort with files of its own."])
    return fitting, notes


def extraction_config(frozen: FrozenModel, cohorts: Mapping[str, Keys], base: Path) -> Keys:
    """It has no task, and no key that could fail for want of labels."""
    problems: list[str] = []
    derived = {}
    for name, cohort in cohorts.items():
        table = _section(cohort, "participants", f"cohorts.{name}")
        participants = {key: value for key, value in table.items() if key not in _TRAINING_ONLY}
        people = People()
        with suppress(ValueError):  # The survey will say what is wrong.
            people = require_people(ParticipantsTable.model_validate(participants), base)
        modalities = {}
        for modality in (m for m in frozen.manifest.recipes if m in cohort["modalities"]):
            with collecting(problems, f"cohorts.{name}.modalities.{modality}"):
                modalities[modality] = _modality(frozen, modality, cohort, people, base)
        anatomy = cohort.get("anatomy") or _spare_t1s(cohort["modalities"], modalities)
        derived[name] = {"participants": participants, "modalities": modalities, "anatomy": anatomy}
    if problems:
        raise UserError(*problems)
    return {"cohorts": derived}


def _modality(frozen: FrozenModel, modality: str, cohort: Keys, people: People, base: Path) -> Keys:
    recipe, folder = frozen.manifest.recipes[modality], frozen.folder
    written = _section(cohort["modalities"], modality, "modalities")
    given = with_layout({"kind": recipe.kinds[0], **written})
    plugin = KINDS.named(name := str(given["kind"]))
    if name not in recipe.kinds and not any({name, recipe.kinds[0]} == pair for pair in _KINDRED):
        raise UserError(f"the model was trained on kind {recipe.kinds[0]}, not {name}.")
    stored = recipe.defaults | {key: values[0] for key, values in recipe.settings.items()}
    stored |= {"reference": str(folder / recipe.mask)} if recipe.mask else {}
    stored |= {"genes": None} if "genes" in stored else {}  # They would need their table.
    keys = {key: value for key, value in stored.items() if key in plugin.model_fields} | given
    if "atlas" in plugin.model_fields and recipe.atlas:
        keys["atlas"] = given.get("atlas") or cohort["atlas"]
    try:
        kind = plugin.model_validate(keys)
    except ValidationError:
        return keys  # The survey will say what is wrong.
    _refuse_conflicts(recipe, kind, given, base)
    if recipe.atlas:
        keys["atlas"] = _atlas(recipe, kind, folder)
    if modality not in frozen.features:
        return keys
    if isinstance(kind, FeatureTable):
        numeric = frozen.features[modality].columns(recipe.categories)
        columns = _columns(kind, numeric, recipe.categories, people, base)
        keys |= {"columns": columns, "drop": None, "categorical": recipe.categories or None}
    if frozen.features[modality].are_calls:
        keys |= dict.fromkeys(["snps", "genes", "genes_file", "gene_table"])
        keys |= dict.fromkeys(["snps_file", "alleles"], str(folder / snp_file(modality)))
    return keys


def _refuse_conflicts(recipe: Recipe, kind: Kind, given: Keys, base: Path) -> None:
    remedy = "Remove it, and the model's is used."
    problems = [
        f"{key} is {_shown(value)}, but the model was trained with {_shown(known[0])}. {remedy}"
        for key, value in defining_keys(kind).items()
        if key in given and (known := recipe.settings.get(key))
        if _plain(value) not in map(_plain, known)
    ]
    for role, digest in file_digests(kind, getattr(kind, "atlas", None), base).items():
        elsewhere = role == "transform" and template_of(kind) != recipe.template
        if digest not in recipe.digests.get(role, ()) and not elsewhere:
            key = role.removesuffix(" labels")
            fault = "is not the one that the model was trained with" if digest else "is not found"
            problems.append(f"the {key} {fault}. {remedy}")
    if recipe.regresses and kind.kind == "bold" and not regresses(kind):
        problems.append(
            "the training runs had confounds regressed out. Name each run's file as `confounds`."
        )
    if recipe.nuisance and kind.nuisance() != recipe.nuisance:
        problems.append(
            f"the model adjusts for {recipe.nuisance}, which these files and keys do not give. "
            f"Give what it was trained on: kind {recipe.kinds[0]}, with the same measures."
        )
    if problems:
        raise UserError(*problems)


def _atlas(recipe: Recipe, kind: Kind, folder: Path) -> Keys:
    """The model's regions. A transform belongs to the scans' template, which may be another."""
    assert recipe.atlas
    atlas = recipe.atlas.model_dump(exclude_none=True)
    atlas |= {k: str(folder / atlas[k]) for k in ("image", "labels", "transform") if k in atlas}
    given, template = getattr(kind, "atlas", None), template_of(kind)
    if isinstance(given, AtlasFiles) and given.transform:
        return atlas | {"transform": given.transform}
    if "transform" in atlas and template not in ("", "mni", recipe.template):
        if template != (recipe.atlas.space or "MNIColin27" * bool(recipe.atlas.name)).lower():
            raise UserError(
                f"the model's atlas has a transform to {recipe.template}, but these scans are in "
                f"{template}. Give the `atlas` with a `transform` to that template."
            )
        del atlas["transform"]
    return atlas


def _columns(
    kind: FeatureTable, numeric: list[str], categories: list[str], people: People, base: Path
) -> list[str]:
    """A run refuses a column that is empty for everyone, but here everyone may be one person."""
    listed, dropped = (set(map(spelling_key, own or ())) for own in (kind.columns, kind.drop))
    if left_out := [
        name
        for name in numeric
        if spelling_key(name) in dropped or (listed and spelling_key(name) not in listed)
    ]:
        raise UserError(
            f"`columns` or `drop` leaves out {listing(left_out)}, which the model needs."
        )
    table = read_table(base / kind.path, kind.id, kind.sheet, numeric)
    table.positions([*numeric, *categories])
    table = table.without(kind.id, set(table.text(kind.id)) - set(keys_in(kind, people)))
    codes = set(map(spelling_key, kind.missing or ()))

    def has_value(name: str) -> bool:
        cells = map(itemgetter(table.position(name)), table.rows)
        return not all(is_missing(cell) or spelling_key(cell) in codes for cell in cells)

    return [*filter(has_value, numeric), *categories] or numeric


def _spare_t1s(given: Keys, needed: Keys) -> Keys | None:
    """The T1s that a run would register native scans to, if they are not extracted anyway."""
    t1s = [m for m, keys in given.items() if isinstance(keys, dict) and keys.get("kind") == "t1w"]
    return given[min(t1s)] if t1s and min(t1s) not in needed else None


def _section(parent: Mapping[str, Any], key: str, where: str) -> Keys:
    if not isinstance(section := parent.get(key), dict) or not section:
        raise UserError(f"{where} needs `{key}`, with keys under it.")
    return section


def _refuse_unknown_keys(given: Keys, settings: type[Study | Cohort], where: str) -> None:
    for key in (key for key in given if key not in settings.model_fields):
        hint = suggestion(str(key), list(settings.model_fields))
        raise UserError(f"{where}{key}: unknown key. {hint}")


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] * bool(value)


def _plain(value: object) -> object:
    """So that neither the order of a list nor the spelling of `off` makes a conflict."""
    return sorted(value) if isinstance(value, list) else value or None


def _shown(value: object) -> str:
    return f"[{listing(value)}]" if isinstance(value, list) else str(value or "none").lower()
