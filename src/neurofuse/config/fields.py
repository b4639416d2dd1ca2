"""Field types that several sections of the config share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny

from neurofuse.atlas import AtlasFiles
from neurofuse.errors import UserError, listing, suggestion
from neurofuse.features import KINDS
from neurofuse.features.base import Kind

_BUNDLED_ATLASES = ("aal90", "aal116")


def _usable_as_folder(name: str) -> str:
    if not re.fullmatch(r"\w([\w .()-]{0,78}[\w)])?", name):
        raise UserError(
            f"'{name}' cannot name a file or folder. "
            "Use up to 80 letters, digits, spaces, dots, dashes and underscores."
        )
    return name


def _modality(given: Any) -> Any:
    if isinstance(given, Kind):
        return given
    if not isinstance(given, dict) or "kind" not in given:
        raise UserError(f"needs `kind` and `path`. The kinds are {listing(KINDS, 20)}.")
    return KINDS.named(str(given["kind"])).model_validate(given)


def _anatomy(given: Any) -> Any:
    keys = {"path": given} if isinstance(given, str) else given
    return _modality({**keys, "kind": "t1w"} if isinstance(keys, dict) else keys)


def _atlas(given: Any) -> Any:
    if isinstance(given, dict | AtlasFiles):
        return AtlasFiles.model_validate(given)
    if given not in _BUNDLED_ATLASES:
        raise UserError(
            f"unknown atlas '{given}'. {suggestion(str(given), _BUNDLED_ATLASES)} "
            "Give your own as {image: ..., labels: ...}."
        )
    return given


Name = Annotated[str, AfterValidator(_usable_as_folder)]
Modality = Annotated[SerializeAsAny[Kind], BeforeValidator(_modality)]
AnatomyChoice = Annotated[SerializeAsAny[Kind], BeforeValidator(_anatomy)]
AtlasChoice = Annotated[str | AtlasFiles, BeforeValidator(_atlas)]
