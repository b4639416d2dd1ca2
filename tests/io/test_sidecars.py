import json
import re

import pytest

from neurofuse.errors import UnusableScan
from neurofuse.io.sidecar_names import FORMER, READ, meant_by
from neurofuse.io.sidecars import read_sidecars, sidecar_roles
from neurofuse.paths import PACKAGE
from tests.phantoms import kind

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


def test_the_more_specific_file_wins_under_a_former_name(tmp_path):
    (tmp_path / "sub-01").mkdir()
    (tmp_path / "bold.json").write_text('{"PostLabelingDelay": 1}')
    own = {"PostLabelDelay": 2, "LabelingType": "CASL", "ArterialSpinLabelingType": "PCASL"}
    (tmp_path / "sub-01" / f"{STEM}.json").write_text(json.dumps(own))
    found = fields(tmp_path / "sub-01" / f"{STEM}.nii")
    assert found == {"PostLabelingDelay": 2, "ArterialSpinLabelingType": "PCASL"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"PostLabellingDelay": "2"}, "Did you mean 'PostLabelingDelay'"),
        ({"post_label_delay": "2"}, "Did you mean 'PostLabelingDelay'"),
        ({"repetitiontime": "2"}, "Did you mean 'RepetitionTime'"),
        ({"TR": "2"}, "Did you mean 'RepetitionTime'"),
        ({"M0": "false"}, "Did you mean 'M0Type'"),
        ({"FrameTimeStart": ["0"], "m0type": "Absent"}, "'FrameTimesStart'.*'M0Type'"),
        ({"PostLabelDelay": "2", "PostLabelingDelay": "1.8"}, "Keep one"),
        ({"ImageDecayCorrected": "no"}, "true or false"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(given, message):
    with pytest.raises(ValueError, match=message):
        kind("pet", sidecar=given)


def test_fields_that_are_not_read_may_be_pasted_in():
    names = ["PhaseEncodingDirection", "EchoTime1", "PCASLType", "FlipAngle", "ScannerRoom"]
    assert list(kind("bold", sidecar=dict.fromkeys(names, "1")).sidecar) == names


@pytest.mark.slow
def test_real_sidecars_hold_no_supposed_slips(real_data):
    names = {name for p in real_data.rglob("sub-*.json") for name in json.loads(p.read_bytes())}
    assert len(names) > 100
    assert set(filter(meant_by, names)) <= {"M0"}


def test_every_field_that_the_code_reads_is_listed():
    reading = re.compile(r'(?:fields|sidecar)(?:\.\w+\(|\[)"(\w+)"|"(\w+)" (?:not )?in (?:f|sid)')
    sources = [path for top in ("features", "preprocess") for path in (PACKAGE / top).rglob("*.py")]
    found = {a or b for path in sources for a, b in reading.findall(path.read_text())}
    assert {name for name in found if name[0].isupper()} - {*READ, *FORMER} == {"M0"}
