"""Other programs' output folders. Each layout is only a set of defaults, in layouts.yaml."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from neurofuse.config.yaml_file import merged, read_yaml
from neurofuse.errors import UserError, listing, suggestion
from neurofuse.settings import Settings

_PATTERNS = ("path", "confounds")


class Shorthand(Settings):
    """The keys of a modality that only stand for others."""

    layout: str | None = None
    """The program that wrote the files, such as `bids` or `cat12`. It sets `path` and other
    defaults."""
    root: str | None = None
    """The folder that it wrote. A `path` or `confounds` of your own then starts there too."""
    strategy: str | None = None
    """For `bold`: a named set of fMRIPrep's `confound_columns`, such as `36P`."""


@cache
def _data() -> dict[str, Any]:
    return read_yaml(Path(__file__).with_suffix(".yaml"))


def layouts() -> dict[str, dict[str, dict[str, Any]]]:
    """Default keys by layout and kind."""
    return _data()["layouts"]


def with_layout(given: Mapping[str, Any]) -> dict[str, Any]:
    """A modality's keys, with the shorthand replaced by what it stands for."""
    keys = dict(given)
    short = Shorthand(**{key: keys.pop(key) for key in Shorthand.model_fields if key in keys})
    if short.strategy:
        if keys.get("kind") != "bold":
            raise UserError("`strategy` names confounds to regress, so it needs kind: bold.")
        keys.setdefault(
            "confound_columns", _named("strategy", short.strategy, _data()["strategies"])
        )
    if not short.layout:
        if short.root:
            raise UserError("`root` needs `layout`. Otherwise write the folder into `path`.")
        return keys
    kinds = _named("layout", short.layout, layouts())
    if (kind := str(keys.get("kind", next(iter(kinds)) if len(kinds) == 1 else None))) not in kinds:
        raise UserError(f"with layout {short.layout}, `kind` is one of {listing(kinds)}.")
    keys = merged({**kinds[kind], "kind": kind}, keys)
    if root := escaped((short.root or "").rstrip("/")):
        for key in (key for key in _PATTERNS if isinstance(keys.get(key), str)):
            keys[key] = " | ".join(str(Path(root, each)) for each in keys[key].split(" | "))
    return keys


def _named(noun: str, name: str, known: Mapping[str, Any]) -> Any:
    for choice, value in known.items():
        if choice.lower().replace("-", "") == name.lower().replace("-", ""):
            return value
    raise UserError(f"unknown {noun} '{name}'. {suggestion(name, list(known))}")


def escaped(folder: str) -> str:
    """A folder's name as a pattern that means only itself."""
    return folder.replace("{", "{{").replace("}", "}}").replace("[", "{[}")
