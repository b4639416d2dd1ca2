"""Surveys of folders of empty files, for testing who is found."""

import yaml

from neurofuse.plan.study import check_study


def touch(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).touch()


def survey(folder, modality, table="participant_id,age\nsub-01,1\n", cohort=(), **participants):
    if table:
        (folder / "people.csv").write_text(table)
    keys = {"participants": {"path": "people.csv", **participants}, "modalities": {"m": modality}}
    (folder / "study.yaml").write_text(yaml.safe_dump({"cohorts": {"c": keys | dict(cohort)}}))
    return check_study([folder / "study.yaml"]).cohorts["c"]


def found(*arguments, role="path", **keys):
    return {key: roles[role] for key, roles in survey(*arguments, **keys).scans["m"].items()}
