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
        used = {x for task in survey.settings.tasks.values() for x in task_classes(task, labels)[1]}
        unused = Counter(p.label for p in survey.people if p.label not in used and not p.excluded)
        if unused and survey.members:
            named = (
                f"{n} labelled {x}" if x else f"{n} unlabelled" for x, n in sorted(unused.items())
            )
            print(f"  in no task: {listing(named, 20)}")
    print("No problems found. Images are not opened until the run.")


def _without(ids: list[str]) -> str:
    return f", none for {listing(ids, 5)}" if ids else ""
