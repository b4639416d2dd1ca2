"""A paper's methods section, from what a cohort's artifacts say was done.

The sentences are in `wording/`. There a blank line ends a paragraph, and other breaks are spaces.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FunctionLoader, StrictUndefined

import neurofuse.report.methods.phrases as phrases
from neurofuse.classification import CLASSIFIERS
from neurofuse.data import ABSENCE, COVARIATES
from neurofuse.report.methods.facts import Cohort
from neurofuse.report.methods.plugins import described
from neurofuse.report.methods.references import Bibliography
from neurofuse.selection import SELECTORS

WORDING = Path(__file__).parent / "wording"
_SECTIONS = {
    "Participants": "participants",
    "Features": "features",
    "Preparation of the features": "preparation",
    "Feature selection and classification": "models",
    "Validation": "validation",
    "Statistical analysis": "statistics",
    "Software": "software",
}
_NEED_NO_TASK = ("participants", "features", "software")
_FILTERS = ("alternatives", "counted", "listed", "named", "number", "percent", "setting", "span")
_BREAK = "\f"
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$@^]")


@dataclass(frozen=True)
class MethodsText:
    sections: list[tuple[str, list[str]]]
    """Each heading, with its paragraphs as plain text."""
    references: list[str]
    bibtex: str

    @property
    def markdown(self) -> str:
        blocks = ["# Methods"]
        for heading, paragraphs in [*self.sections, ("References", self.references)]:
            blocks += [f"## {heading}", *(_MARKUP.sub(r"\\\g<0>", text) for text in paragraphs)]
        return "\n\n".join(blocks) + "\n"


def methods_text(folder: Path) -> MethodsText:
    """`folder` is a cohort's results. A pool's text also reads its cohorts' folders, beside it."""
    cohort, bibliography = Cohort(folder), Bibliography(_data("references"))
    environment = _environment(bibliography)
    compiled = cache(environment.from_string)

    def render(source: str, context: Mapping[str, Any]) -> str:
        return _one_line(compiled(source).render(context))

    context: dict[str, Any] = {"cohort": cohort, "config": cohort.settings}
    for key, registry in ("selectors", SELECTORS), ("classifiers", CLASSIFIERS):
        context[key] = list(described(cohort, registry, _data(key), render)) if cohort.tasks else []
    sections = []
    for heading, name in _SECTIONS.items():
        if cohort.tasks or name in _NEED_NO_TASK:
            text = environment.get_template(f"{name}.jinja").render(context)
            sections.append((heading, list(filter(None, map(_one_line, text.split(_BREAK))))))
    return MethodsText(sections, bibliography.references(), bibliography.bibtex())


def _environment(bibliography: Bibliography) -> Environment:
    environment = Environment(
        loader=FunctionLoader(_template),
        undefined=StrictUndefined,
        # No value, and so no user's text, can end a paragraph.
        finalize=lambda value: _one_line(str(value)),
    )
    environment.filters |= {name: getattr(phrases, name) for name in _FILTERS} | {"alike": _alike}
    environment.globals |= {"cite": bibliography.cite, "cite_in_text": bibliography.cite_in_text}
    environment.globals |= {"ABSENCE": ABSENCE, "COVARIATES": COVARIATES}
    return environment


def _template(name: str) -> str | None:
    """Its own blank lines are marked, to tell them from those that an empty clause leaves."""
    if not (path := WORDING / name).is_file():
        return None
    return path.read_text(encoding="utf-8").replace("\n\n", f"\n{_BREAK}\n")


def _alike(things: Iterable[Any], describe: Callable[[Any], str]) -> list[tuple[str, list[Any]]]:
    """Each description once, with the things that it fits. An empty one is left out."""
    groups: dict[str, list[Any]] = {}
    for thing in things:
        groups.setdefault(_one_line(describe(thing)), []).append(thing)
    return [(text, own) for text, own in groups.items() if text]


def _one_line(text: str) -> str:
    """A template may break its line before a comma, to leave a clause out."""
    return " ".join(re.sub(r" *\n\s*(?=[,.;:)])", "", text).split())


def _data(name: str) -> dict[str, Any]:
    return yaml.safe_load((WORDING / f"{name}.yaml").read_text(encoding="utf-8"))
