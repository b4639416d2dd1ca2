"""A config file as nested dicts and lists of text."""

from collections.abc import Hashable, Mapping
from pathlib import Path
from typing import Any

import yaml

from neurofuse.errors import UserError
from neurofuse.io.text import read_text

MOST_BYTES = 1_000_000
MOST_VALUES = 100_000
MOST_DEPTH = 20


class _TextLoader(yaml.SafeLoader):
    """Leaves types to the settings, since YAML reads the label `no` as false and `010` as 8."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in seen:
                twice = isinstance(key, yaml.ScalarNode)
                problem = f"the key '{key.value}' appears twice" if twice else "unexpected braces"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    too_large = UserError(
        f"{path} is too large for a config: the limits are {MOST_BYTES:,} bytes, "
        f"{MOST_VALUES:,} values and {MOST_DEPTH} levels. Is it the right file?"
    )
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise too_large
    try:
        content = yaml.load(read_text(path), _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UserError(
            f"{path}{line}: {error.problem}. Check the indentation (spaces, not tabs), "
            "and put paths that hold {subject} in quotes."
        ) from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None
    except RecursionError:
        raise too_large from None
    if not isinstance(content, dict):
        raise UserError(f"{path} holds no settings. `neurofuse init` writes a starter config.")
    count = 0

    def unshared(value: Any, depth: int) -> Any:
        nonlocal count
        count += 1
        if count > MOST_VALUES or depth > MOST_DEPTH:
            raise too_large
        if isinstance(value, dict):
            return {key: unshared(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [unshared(item, depth + 1) for item in value]
        return f"{Path.home()}{value[1:]}" if str(value).startswith("~/") else value

    return unshared(content, 0)


def merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> dict[str, Any]:
    """Nested mappings joined key by key. Other values, lists included, come from the second."""
    result = dict(first)
    for key, value in second.items():
        both_mappings = isinstance(value, dict) and isinstance(first.get(key), dict)
        result[key] = merged(first[key], value) if both_mappings else value
    return result
