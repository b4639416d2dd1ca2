"""Writes the config reference from the schema: python docs/reference.py > docs/reference.md"""

import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import yaml

from neurofuse.settings import Grid, Settings

# Pydantic parses a class's source to find these, which a run should not pay for. It does so as
# each class is defined, so the imports must follow.
for base in Settings, Grid:
    base.model_config["use_attribute_docstrings"] = True

from neurofuse.classification import CLASSIFIERS  # noqa: E402
from neurofuse.config.layouts import Shorthand  # noqa: E402
from neurofuse.config.study import Cohort, Shared, Study  # noqa: E402
from neurofuse.estimators import SELECTOR_ESTIMATORS  # noqa: E402
from neurofuse.features import KINDS  # noqa: E402
from neurofuse.selection import SELECTORS  # noqa: E402

Schema = Mapping[str, Any]
Row = tuple[str, ...]

INTRODUCTION = """\
<!-- Generated: edit the fields' docstrings, then run the command at the top of reference.py. -->
# Config reference

Every key, with its values and its default. [Config](config.md) shows how they fit together.
Wherever a list is allowed, one bare value is a list of one.
"""
COLUMNS = ("Key", "Values", "Default", "Meaning")
HEADINGS = {"Cohort": "A cohort", "Kind": "Modalities"}
"""By model. Those not placed by hand are added, named after the first key that leads to them."""
TYPES = {"string": "text", "number": "number", "integer": "integer", "boolean": "`true`, `false`"}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}


def values(schema: Schema, key: str, nested: dict[str, str]) -> str:
    """In words. A section that the key leads to is added to `nested`."""
    if "$ref" in schema:
        model = schema["$ref"].rpartition("/")[2]
        if model not in HEADINGS:
            HEADINGS[model], nested[model] = f"`{key}`", key
        return f"[keys](#{re.sub(r'[^a-z_ ]', '', HEADINGS[model].lower()).replace(' ', '-')})"
    if forms := schema.get("anyOf") or schema.get("oneOf"):
        words = (values(form, key, nested) for form in forms if form.get("type") != "null")
        return " or ".join(dict.fromkeys(words))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{choice}`" for choice in schema.get("enum") or [schema["const"]])
    if fixed := schema.get("prefixItems"):
        return f"list of {len(fixed)}: {values(fixed[0], key, nested)}"
    if "items" in schema:
        return f"list of {values(schema['items'], key, nested)}"
    if schema["type"] == "object":
        each = schema["additionalProperties"]
        return "mapping" if each is True else f"by name: {values(each, key, nested)}"
    limits = [f"{sign} {schema[bound]:,}" for bound, sign in BOUNDS.items() if bound in schema]
    return f"{TYPES[schema['type']]} {', '.join(limits)}".strip()


def default(schema: Schema) -> str:
    if schema.get("default") in (None, "", [], {}):
        return ""
    flow = yaml.safe_dump([schema["default"]], default_flow_style=True, width=1000)
    return f"`{flow.strip()[1:-1]}`"


def rows(model: Schema, nested: dict[str, str], prefix: str = "") -> Iterator[Row]:
    for key, schema in model["properties"].items():
        if "description" not in schema:
            sys.exit(f"{model['title']}.{key} has no meaning. Put a docstring under the field.")
        yield (
            f"`{key}`",
            values(schema, prefix + key, nested),
            "required" if key in model.get("required", ()) else default(schema),
            " ".join(schema["description"].split()),
        )


def table(body: list[Row], columns: Row = COLUMNS) -> str:
    lines = [columns, ["---"] * len(columns), *body] if body else []
    return "".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |\n" for line in lines)


def subsections(nested: dict[str, str], schema: Schema) -> Iterator[str]:
    for key in dict.fromkeys(nested.values()):
        deeper: dict[str, str] = {}
        forms = [schema["$defs"][model] for model in nested if nested[model] == key]
        yield f"### `{key}`\n"
        yield "\nOr:\n\n".join(table(list(rows(form, deeper, f"{key}."))) for form in forms)
        yield from subsections(deeper, schema)


def section(model: type[Settings], without: Mapping[str, Any]) -> Iterator[str]:
    schema, nested = model.model_json_schema(), dict[str, str]()
    own = {key: each for key, each in schema["properties"].items() if key not in without}
    yield table(list(rows(schema | {"properties": own}, nested)))
    yield from subsections(nested, schema)


def some_of(names: list[str], chosen: list[str]) -> str:
    if not (others := [name for name in names if name not in chosen]):
        return "all"
    return f"all but {', '.join(others)}" if 3 * len(others) < len(chosen) else ", ".join(chosen)


def plugins(registry: Mapping[str, type[Settings]]) -> Iterator[str]:
    """A row that several plug-ins have stands once, before them all."""
    schemas = {name: registry[name].model_json_schema() for name in registry}
    nested = {name: dict[str, str]() for name in registry}
    own = {name: list(rows(schemas[name], nested[name])) for name in registry}
    users = {row: [name for name in own if row in own[name]] for name in own for row in own[name]}
    shared = sorted((row for row in users if len(users[row]) > 1), key=lambda r: -len(users[r]))
    named = {row: some_of(list(own), users[row]) for row in shared}
    yield table([(*row, named[row]) for row in shared], (*COLUMNS, "For"))
    for name in own:
        also = [row[0] for row in shared if row in own[name] and named[row] != "all"]
        yield f"### `{name}`\n"
        if registry is SELECTORS:
            yield f"In [Python](python.md): `{SELECTOR_ESTIMATORS[name].__name__}`.\n"
        yield f"From above: {', '.join(also)}.\n" if also else ""
        yield table([row for row in own[name] if row not in shared])
        yield "" if own[name] else "It has no keys.\n"
        yield from subsections(nested[name], schemas[name])


def paragraphs() -> Iterator[str]:
    yield INTRODUCTION
    yield "## Top level\n"
    yield from section(Study, without=Shared.model_fields)
    yield "## Top level or cohort\n"
    yield (
        "A cohort inherits these, unless it sets them. Its `validation` and `grids` are laid over "
        "the top level's\nkey by key.\n"
    )
    yield from section(Shared, without={})
    yield "## A cohort\n"
    yield from section(Cohort, without=Shared.model_fields)
    yield "## Modalities\n"
    yield "A modality names a [layout](layouts.md), or else its `kind` and `path`.\n"
    yield from section(Shorthand, without={})
    yield "Its other keys depend on its [kind](config.md#kinds).\n"
    yield from plugins(KINDS)
    for title, registry in ("Selectors", SELECTORS), ("Classifiers", CLASSIFIERS):
        yield f"## {title}\n"
        yield (
            f"These go under `grids`, by [name](methods.md#{title.lower()}). "
            "A list is searched over, and a mapping is by modality.\n"
        )
        yield from plugins(registry)


if __name__ == "__main__":
    sys.stdout.buffer.write("\n".join(filter(None, paragraphs())).encode())
