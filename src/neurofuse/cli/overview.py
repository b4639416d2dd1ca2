"""What `neurofuse check` shows of a study that has no problems."""

from collections import Counter

from neurofuse.cohort.people import task_classes
from neurofuse.errors import listing
from neurofuse.plan.study import CheckedStudy


def print_overview(study: CheckedStudy) -> None:
    for name, survey in study.cohorts.items():
        print(f"{name}: {len(survey.ids)} participants")
        for modality, present in survey.present.items():
            absent = [id_ for id_ in survey.ids if id_ not in present]
            print(f"  {modality}: {len(present)} found" + _without(absent))
        labels = {person.label for person in survey.people}
        for task, members in survey.members.items():
            classes, class_of = task_classes(survey.settings.tasks[task], labels)
            counts = Counter(classes[class_of[person.label]] for person in members)
            print(f"  task {task}: " + ", ".join(f"{counts[c]} {c}" for c in classes))
    print("No problems found. Images are not opened until the run.")


def _without(ids: list[str]) -> str:
    return f", none for {listing(ids, 5)}" if ids else ""
