import yaml

from neurofuse.discovery.draft import drafted_config
from neurofuse.plan.study import check_study
from tests.surveys import touch


def drafted(folder, table):
    (folder / "participants.csv").write_text(table)
    (folder / "study.yaml").write_text(text := drafted_config(folder, folder)[0])
    (survey,) = check_study([folder / "study.yaml"]).cohorts.values()
    (cohort,) = yaml.safe_load(text)["cohorts"].values()
    return text, cohort, survey


def test_an_fmriprep_folder_gives_one_run_each_and_its_confounds_are_no_modality(tmp_path):
    for task in "faces", "rest":
        stem = f"derivatives/prep/sub-01/func/sub-01_task-{task}"
        touch(tmp_path, f"{stem}_space-MNI152NLin6Asym_desc-preproc_bold.nii.gz")
        touch(tmp_path, f"{stem}_desc-confounds_timeseries.tsv")
    text, cohort, _ = drafted(tmp_path, "participant_id,age\nsub-01,70\n")
    bold = {"kind": "bold", "layout": "fmriprep", "root": "derivatives/prep"}
    assert cohort["modalities"] == {"bold": bold | {"entities": {"task": "rest"}}}
    assert "task could also be faces" in text


def test_row_numbers_lose_to_another_column_that_fits_and_the_doubt_is_shown(tmp_path):
    touch(tmp_path, *(f"mri/mwp1{number}.nii" for number in (1, 2, 3)))
    text, cohort, _ = drafted(tmp_path, "No,Scan\n1,3\n2,1\n3,2\n")
    assert cohort["participants"]["id"] == "Scan"
    assert "CHECK: No would fit too" in text


def test_a_table_of_visits_is_matched_to_sessions(tmp_path):
    visits = [(f"sub-{n}", f"ses-{s}") for n in range(1, 4) for s in "ab"]
    touch(tmp_path, *(f"{sub}/{ses}/anat/{sub}_{ses}_T1w.nii" for sub, ses in visits))
    *_, survey = drafted(tmp_path, "\n".join(["subject,session", *map(",".join, visits)]))
    assert len(survey.present["t1w"]) == 6


def test_auto_is_the_first_method_of_the_template_and_of_a_draft(tmp_path):
    template, _ = drafted_config(tmp_path, tmp_path)
    touch(tmp_path, *(f"mri/mwp1s{number}.nii" for number in (1, 2, 3)))
    draft, *_ = drafted(tmp_path, "id,age\ns1,70\ns2,71\ns3,72\n")
    assert [yaml.safe_load(text)["methods"][0] for text in (template, draft)] == ["auto", "auto"]
