"""Whether several cohorts' features can be put together."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from neurofuse.atlas import atlas_paths
from neurofuse.cohort.people import pooled_id
from neurofuse.cohort.survey import Survey
from neurofuse.errors import listing
from neurofuse.features.base import ScanKind
from neurofuse.io.fingerprints import content_digest

# These decide what a feature means. Others, such as scale factors, may differ between hospitals.
_DEFINING_KEYS = ("measure", "reference", "values", "window_s", "densities", "weighted", "min_grey")


def look_at_pool(pool: Survey, cohorts: Mapping[str, Survey], problems: list[str]) -> None:
    sources = [cohorts[name] for name in pool.settings.pool or ()]
    for modality in pool.settings.modalities:
        pool.atlases[modality] = sources[0].atlas(modality)
        if all(modality in source.present for source in sources):
            own = ((s.name, id_) for s in sources for id_ in s.present[modality])
            pool.present[modality] = {pooled_id(*pair) for pair in own}
        problems += [
            f"cohorts.{pool.name}.pool: {modality}: {problem}"
            for problem in (*_mismatches(modality, sources), *_shared_scans(modality, sources))
        ]


def _mismatches(modality: str, sources: list[Survey]) -> Iterator[str]:
    traits: dict[str, dict[str, object]] = defaultdict(dict)
    for source in sources:
        kind = source.settings.modalities[modality]
        for key in _DEFINING_KEYS:
            if hasattr(kind, key):
                traits[key][source.name] = getattr(kind, key)
        traits["adjustment in the folds"][source.name] = bool(kind.nuisance())
        if isinstance(kind, ScanKind) and kind.uses_atlas:
            # A transform only places the atlas, so it may differ.
            image, labels = atlas_paths(source.atlas(modality), source.base)[:2]
            traits["atlas"][source.name] = (content_digest(image), content_digest(labels))
    for trait, values in traits.items():
        if len(set(values.values())) > 1:
            shown = (
                "" if trait == "atlas" else f" ({listing(f'{n}: {v}' for n, v in values.items())})"
            )
            yield f"the cohorts differ in {trait}{shown}. Use the same in each."


def _shared_scans(modality: str, sources: list[Survey]) -> Iterator[str]:
    claims = defaultdict(list)
    for source in sources:
        for roles in source.scans.get(modality, {}).values():
            claims[(source.base / roles["path"]).resolve()].append(source.name)
    if shared := [str(path) for path, names in claims.items() if len(names) > 1]:
        yield (
            f"{listing(shared, 2)} is in two of the cohorts, so one person could be on both sides "
            "of a split. Exclude them from one."
        )
