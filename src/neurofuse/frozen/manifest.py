"""What model.json holds. A change here or in weights.npz needs a new FORMAT."""

from typing import Any

from pydantic import BaseModel

from neurofuse.atlas.loading import AtlasFiles
from neurofuse.cohort.variables import Coding

FORMAT = 1


class Recipe(BaseModel):
    """How one modality's files became features. A list has an entry per pooled cohort."""

    kinds: list[str]
    settings: dict[str, list[Any]]
    """The keys that define the features. The first value serves where a config gives none."""
    defaults: dict[str, Any]
    """The keys that a new config may replace."""
    nuisance: str | None
    regresses: bool = False
    """Whether each BOLD run had its confounds regressed out."""
    template: str
    atlas: AtlasFiles | None
    mask: str | None
    """Like the atlas's files, a path inside the model's folder."""
    digests: dict[str, list[str]]
    """By role, the checksums of the study's files, to recognise them in a new config."""

    @property
    def categories(self) -> list[str]:
        return self.settings.get("categorical", [None])[0] or []


class Manifest(BaseModel):
    format: int = FORMAT
    neurofuse: str
    task: str
    method: str
    classes: list[str]
    recipes: dict[str, Recipe]
    """The model's modalities, and those that only give a quality figure."""
    confounds: Coding
    figures: dict[str, tuple[str, str]]
    """The modality and column of each confound that is a quality figure."""
    sites: list[str]
    """Those that are harmonised."""
    site_column: str | None
    pooled: bool
    keeps_incomplete: bool
    bundled: dict[str, str]
    """The checksums of neurofuse's own atlases and templates that the features depend on."""
