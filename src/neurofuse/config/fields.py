"""Field types that several sections of the config share."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, SerializeAsAny

from neurofuse.config.layouts import with_layout
from neurofuse.errors import UserError, listing
from neurofuse.features import KINDS
from neurofuse.features.base import Kind
from neurofuse.io.names import file_name

_MOST_BYTES = 80


def _usable_as_name(name: str) -> str:
    if not name.strip() or not name.isprintable() or len(file_name(name).encode()) > _MOST_BYTES:
        raise UserError(f"'{name}' cannot be a name. Use up to about 40 printable characters.")
    return name


def _modality(given: Any) -> Any:
    if isinstance(given, Kind):
        return given
    if not isinstance(given, dict) or "kind" not in (keys := with_layout(given)):
        raise UserError(
            f"needs `kind` and `path`, or a `layout`. The kinds are {listing(KINDS, 20)}."
        )
    return KINDS.named(str(keys["kind"])).model_validate(keys)


def _anatomy(given: Any) -> Any:
    keys = {"path": given} if isinstance(given, str) else given
    return _modality({**keys, "kind": "t1w"} if isinstance(keys, dict) else keys)


Name = Annotated[str, AfterValidator(_usable_as_name)]
Modality = Annotated[SerializeAsAny[Kind], BeforeValidator(_modality)]
AnatomyChoice = Annotated[SerializeAsAny[Kind], BeforeValidator(_anatomy)]
