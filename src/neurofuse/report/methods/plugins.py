"""Each selector and classifier that ran, described once, with the settings of each method."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from neurofuse.classification import CLASSIFIERS
from neurofuse.classification.kernel_weights import is_tried_whole
from neurofuse.report.methods.facts import Cohort
from neurofuse.report.methods.phrases import is_worth_stating, named, setting

Render = Callable[[str, Mapping[str, Any]], str]


@dataclass(frozen=True)
class Described:
    name: str
    text: str
    family: str | None
    settings: list[str]
    """As most methods had them."""
    exceptions: list[tuple[list[str], list[str]]]
    """The other methods, with the settings in which they differ."""


def described(
    cohort: Cohort, names: Mapping[str, object], wording: Mapping[str, Any], render: Render
) -> Iterator[Described]:
    """Those of a registry's plug-ins that the cohort's methods use, in the registry's order."""
    for name in names:
        own = wording.get(name, {})
        variants: dict[tuple[str, ...], list[str]] = {}
        for entry in (entry for entry in cohort.methods if name in entry["grids"]):
            phrases = tuple(_phrases(cohort, entry, name, own.get("settings", {}), render))
            variants.setdefault(phrases, []).append(entry["title"])
        if not variants:
            continue
        usual = max(variants, key=lambda phrases: len(variants[phrases]))
        exceptions = [
            (methods, [phrase for phrase in phrases if phrase not in usual] or list(phrases))
            for phrases, methods in variants.items()
            if phrases != usual
        ]
        text = render(own["text"], {"cohort": cohort}) if own else ""
        yield Described(name, text, own.get("family"), list(usual), exceptions)


def _phrases(
    cohort: Cohort, entry: Mapping[str, Any], name: str, wording: Mapping[str, str], render: Render
) -> Iterator[str]:
    """A setting without wording is given as the config has it, so that none goes unreported."""
    used = {modality.name for modality in cohort.modalities}
    settings = {key: _cut_to(used, value) for key, value in entry["grids"][name].items()}
    classifiers = [CLASSIFIERS[part] for part in entry["grids"] if part in CLASSIFIERS]
    context = settings | {
        "separate": all(classifier.separates_modalities for classifier in classifiers),
        "most_modalities": max(len(task.modalities) for task in cohort.tasks),
        "is_tried_whole": is_tried_whole,
    }
    yield from filter(None, (render(phrase, context) for phrase in wording.values()))
    for key, value in settings.items():
        if key not in wording and is_worth_stating(value):
            yield setting(value, named(key))


def _cut_to(modalities: set[str], value: Any) -> Any:
    return (
        {m: own for m, own in value.items() if m in modalities}
        if isinstance(value, dict)
        else value
    )
