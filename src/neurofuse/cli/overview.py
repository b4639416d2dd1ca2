"""What `neurofuse check` shows: who has what, and which scans' headers are already at fault."""

from collections import Counter
from collections.abc import Iterator

from neurofuse.cohort.classes import task_classes
from neurofuse.cohort.survey import Survey
from neurofuse.errors import UnusableScan, listing
from neurofuse.features.image import ImageKind
from neurofuse.io.images import open_image

_MOST_NAMED = 5


def overview(survey: Survey, problems: list[str]) -> Iterator[str]:
    """The lines to show. Too many faulty headers are added to the problems."""
    left_out = len(survey.people.everyone) - len(survey.ids)
    excluded = f", {left_out} excluded" if left_out else ""
    yield f"{survey.name}: {len(survey.ids)} participants{excluded}"
    for modality in survey.present:
        yield from _modality_lines(survey, modality, problems)
    yield from _task_lines(survey)


def _modality_lines(survey: Survey, modality: str, problems: list[str]) -> Iterator[str]:
    present = survey.present[modality]
    absent = [id_ for id_ in survey.ids if id_ not in present]
    lacking = f", none for {listing(absent, _MOST_NAMED)}" if absent else ""
    yield f"  {modality}: {len(present)} found{lacking}"
    yield from (f"    {note}" for note in survey.notes.get(modality, ()))
    faults = _header_faults(survey, modality)
    # A T1 under `anatomy` gives no features, so its loss costs nobody.
    is_measured = modality in survey.settings.modalities
    fate = "will be left out" if is_measured else "will be registered without a T1"
    yield from (f"    {fate}, {key}: {faults[key]}" for key in list(faults)[:_MOST_NAMED])
    if len(faults) > _MOST_NAMED:
        yield f"    and {len(faults) - _MOST_NAMED} more"
    allowed = survey.settings.max_excluded * len(survey.scans.get(modality, ()))
    if is_measured and len(faults) > allowed:
        problems.append(
            f"cohorts.{survey.name}.modalities.{modality}: {len(faults)} scans have a faulty "
            "header, which is more than max_excluded allows. Put them right."
        )


def _task_lines(survey: Survey) -> Iterator[str]:
    used = set()
    for task, members in survey.members.items():
        classes, class_of = task_classes(survey.settings.tasks[task], survey.people.labels)
        counts = Counter(classes[class_of[person.label]] for person in members)
        used |= set(class_of)
        yield f"  task {task}: " + ", ".join(f"{name} (n = {counts[name]})" for name in classes)
    unused = Counter(person.label for person in survey.people.included if person.label not in used)
    if unused and survey.members:
        named = (f"{n} labelled {x}" if x else f"{n} unlabelled" for x, n in sorted(unused.items()))
        yield f"  in no task: {listing(named, 20)}"


def _header_faults(survey: Survey, modality: str) -> dict[str, str]:
    faults: dict[str, str] = {}
    if not isinstance(survey.settings.all_kinds[modality], ImageKind):
        return faults
    for key, roles in survey.scans.get(modality, {}).items():
        try:
            if not (path := survey.base / roles["path"]).is_dir():
                open_image(path)
        except (UnusableScan, OSError) as error:
            faults[key] = str(error)
    return faults
