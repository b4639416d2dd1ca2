"""Other programs' output folders. Each layout is only a set of defaults, in layouts.yaml."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from neurofuse.config.yaml_file import merged, read_yaml
from neurofuse.errors import UserError, listing, suggestion

_KEYS = ("layout", "root", "strategy")
_PATTERNS = ("path", "confounds")


@cache
def _data() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))


def layouts() -> dict[str, dict[str, dict[str, Any]]]:
    """Default keys by layout and kind."""
    return _data()["layouts"]


def with_layout(given: Mapping[str, Any]) -> dict[str, Any]:
    """A modality's keys, with `layout`, `root` and `strategy` replaced by what they stand for."""
    keys = {key: value for key, value in given.items() if key not in _KEYS}
    if "strategy" in given:
        if keys.get("kind") != "bold":
            raise UserError("`strategy` names confounds to regress, so it needs kind: bold.")
        keys = {"confound_columns": _named("strategy", given, _data()["strategies"])} | keys
    if "layout" not in given:
        if "root" in given:
            raise UserError("`root` needs `layout`. Otherwise write the folder into `path`.")
        return keys
    kinds = _named("layout", given, layouts())
    if (kind := str(keys.get("kind", next(iter(kinds)) if len(kinds) == 1 else None))) not in kinds:
        raise UserError(f"with layout {given['layout']}, `kind` is one of {listing(kinds)}.")
    keys = merged({**kinds[kind], "kind": kind}, keys)
    if root := escaped(str(given.get("root") or "").rstrip("/")):
        for key in (key for key in _PATTERNS if isinstance(keys.get(key), str)):
            keys[key] = " | ".join(str(Path(root, each)) for each in keys[key].split(" | "))
    return keys


def _named(key: str, given: Mapping[str, Any], known: Mapping[str, Any]) -> Any:
    name = str(given[key]).lower().replace("-", "")
    for choice, value in known.items():
        if choice.lower().replace("-", "") == name:
            return value
    raise UserError(f"unknown {key} '{given[key]}'. {suggestion(str(given[key]), list(known))}")


def escaped(folder: str) -> str:
    """A folder's name as a pattern that means only itself."""
    return folder.replace("{", "{{").replace("}", "}}").replace("[", "{[}")
