import json

import pytest

from neurofuse.errors import UnusableScan
from neurofuse.io.sidecars import read_sidecars, sidecar_roles

STEM = "sub-01_ses-a_task-rest_bold"


def fields(scan):
    roles = sidecar_roles(scan, STEM)
    return read_sidecars({role: path for role, path in roles.items() if path.exists()})


def test_deeper_and_more_specific_sidecars_win_and_others_do_not_apply(tmp_path):
    for name, content in {
        "bold.json": {"above_the_dataset": 1},
        "data/bold.json": {"a": 1, "b": 1, "c": 1, "d": 1},
        "data/task-rest_bold.json": {"b": 2, "c": 2, "d": 2},
        "data/task-faces_bold.json": {"other_task": 1},
        "data/task-rest_sbref.json": {"other_suffix": 1},
        "data/sub-01/sub-01_task-rest_bold.json": {"c": 3, "d": 3},
        f"data/sub-01/ses-a/func/{STEM}.json": {"d": 4},
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(json.dumps(content), encoding="utf-8-sig")
    scan = tmp_path / "data/sub-01/ses-a/func" / f"{STEM}.nii"
    assert fields(scan) == {"a": 1, "b": 2, "c": 3, "d": 4}
    assert fields(tmp_path / "data" / f"{STEM}.nii") == {"a": 1, "b": 2, "c": 2, "d": 2}


@pytest.mark.parametrize("faulty", ["{", "[1]"])
def test_a_faulty_sidecar_is_named(tmp_path, faulty):
    (tmp_path / f"{STEM}.json").write_text(faulty)
    with pytest.raises(UnusableScan, match=STEM):
        fields(tmp_path / f"{STEM}.nii")
