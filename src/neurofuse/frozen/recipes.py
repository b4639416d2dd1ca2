"""Which of a modality's settings and files a model takes with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from neurofuse.atlas import AtlasChoice, atlas_paths
from neurofuse.atlas.loading import BUNDLED_FOLDER, AtlasFiles
from neurofuse.features.base import Kind, ScanKind
from neurofuse.features.bold import Bold
from neurofuse.features.image import ImageKind
from neurofuse.frozen.checksums import sha256
from neurofuse.frozen.manifest import Recipe
from neurofuse.io.images import is_image_name, partner_path

# These find or describe one study's files. Any key that is not listed here defines the features.
_OF_THE_FILES = frozenset(
    {"kind", "path", "entities", "several", "within_days", "series", "sidecar", "confounds"}
    | {"space", "check_alignment", "modulated", "tr", "id", "sheet", "visit", "date", "date_order"}
    | {"m0", "m0_series", "m0_tr", "volume_order", "difference_divisor", "m0_divisor"}
)
_REPLACEABLE = frozenset(
    {"head_size", "missing", "names", "max_mean_fd_mm", "min_person_call_rate"}
    | {"blood_t1", "tissue_t1", "hematocrit", "hematocrit_fallback"}
)
# The model's own files and features stand in for these.
_SUPERSEDED = frozenset(
    {"atlas", "columns", "drop", "snps_file", "genes_file", "gene_table", "alleles"}
)


@dataclass
class Luggage:
    """The files that go with a model's recipes."""

    copies: dict[str, Path] = field(default_factory=dict)
    """By path inside the model's folder."""
    bundled: dict[str, str] = field(default_factory=dict)

    def pack(self, path: Path) -> str:
        """A file keeps its name, which may tell its format or its template."""
        folder = f"files/{sha256(path)[:8]}"
        for each in filter(None, [path, partner_path(path)]):
            self.copies[f"{folder}/{each.name}"] = each
        return f"{folder}/{path.name}"

    def rely_on(self, *paths: Path) -> None:
        self.bundled |= {p.relative_to(BUNDLED_FOLDER).as_posix(): sha256(p) for p in paths}


def defining_keys(kind: Kind) -> dict[str, Any]:
    keys = kind.model_dump(mode="json", exclude={*_OF_THE_FILES, *_REPLACEABLE, *_SUPERSEDED})
    return keys | ({"reference": ["a mask"]} if "reference" in kind.shared_files() else {})


def file_digests(kind: Kind, atlas: AtlasChoice | None, base: Path) -> dict[str, str]:
    files = {r: base / p for r, p in kind.shared_files().items() if r not in ("path", "alleles")}
    if atlas and uses_atlas(kind):
        files |= zip(("atlas", "atlas labels", "transform"), atlas_paths(atlas, base), strict=False)
    return {role: _digest(path) for role, path in files.items()}


def _digest(path: Path) -> str:
    partner = partner_path(path) if is_image_name(path.name) else None
    return "".join(sorted(map(sha256, filter(None, [path, partner]))))


def uses_atlas(kind: Kind) -> bool:
    return isinstance(kind, ScanKind) and kind.uses_atlas


def regresses(kind: Kind) -> bool:
    if not isinstance(kind, Bold):
        return False
    return bool(kind.confounds or kind.is_native) and kind.confound_columns != ("none",)


def template_of(kind: Kind) -> str:
    return kind.template.lower() if isinstance(kind, ImageKind) else ""


def recipe_of(sources: Sequence[tuple[Kind, AtlasChoice]], base: Path, luggage: Luggage) -> Recipe:
    """`sources` holds the modality and its atlas in each cohort that the model learned from."""
    kind, atlas = sources[0]
    mask = kind.shared_files().get("reference")
    if "pons" in getattr(kind, "reference", ()):
        luggage.rely_on(BUNDLED_FOLDER / "pons" / "pons.nii.gz")
    if hasattr(kind, "reference"):
        luggage.rely_on(*atlas_paths("aal116", base))
    if any(isinstance(each, ImageKind) and each.is_native for each, _ in sources):
        luggage.rely_on(*sorted(BUNDLED_FOLDER.glob("colin27/*.nii.gz")))
    return Recipe(
        kinds=list(dict.fromkeys(each.kind for each, _ in sources)),
        settings=_distinct([defining_keys(each) for each, _ in sources]),
        defaults=kind.model_dump(mode="json", include=set(_REPLACEABLE)),
        nuisance=kind.nuisance(),
        regresses=all(regresses(each) for each, _ in sources),
        template=template_of(kind),
        atlas=_packed(atlas, base, luggage) if uses_atlas(kind) else None,
        mask=mask and luggage.pack(base / mask),
        digests=_distinct([file_digests(*source, base) for source in sources]),
    )


def _packed(choice: AtlasChoice, base: Path, luggage: Luggage) -> AtlasFiles:
    atlas = AtlasFiles.model_validate({"name": choice}) if isinstance(choice, str) else choice
    if atlas.name:
        luggage.rely_on(*atlas_paths(atlas.name, base))
    own = atlas.model_dump(include={"image", "labels", "transform"}, exclude_none=True)
    return atlas.model_copy(update={key: luggage.pack(base / path) for key, path in own.items()})


def _distinct(records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    values: dict[str, list[Any]] = {}
    for record in records:
        for key, value in record.items():
            if value not in values.setdefault(key, []):
                values[key].append(value)
    return values
