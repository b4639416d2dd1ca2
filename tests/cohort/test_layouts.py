# ruff: noqa: E501
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from neurofuse.cohort.patterns import Folders, Pattern
from neurofuse.config.layouts import with_layout
from neurofuse.errors import UserError
from neurofuse.features.networks.confounds import read_confounds
from neurofuse.io.artifacts import write_tsv
from tests.surveys import found, survey, touch

FUNC = "sub-01/ses-a/func/sub-01_ses-a_task-rest"
MNI = "space-MNI152NLin2009cAsym"
DARTEL = "subjects/sub-01/ses-M000/t1/spm/dartel/group-G"
CLINICA_GM = f"{DARTEL}/sub-01_ses-M000_T1w_segm-graymatter_space-Ixi549Space_modulated"
CLINICA_PET = "subjects/sub-01/ses-M000/pet/preprocessing/group-G/sub-01_trc-FDG_space-Ixi549Space"
# By layout and kind: the right file, then others that lie near it.
FOLDERS = {
    "bids t1w": ["sub-01/anat/sub-01_T1w.nii", "sub-01/anat/sub-01_part-phase_T1w.nii", "sub-01/anat/._sub-01_T1w.nii"],
    "bids bold": [f"{FUNC}_bold.nii.gz", f"{FUNC}_bold.json", f"{FUNC}_sbref.nii.gz"],
    "bids pet": ["sub-01/pet/sub-01_pet.nii.gz", "sub-010/pet/sub-010_pet.nii.gz"],
    "bids asl": ["sub-01/perf/sub-01_asl.nii.gz", "sub-01/perf/sub-01_m0scan.nii.gz"],
    "fmriprep bold": [f"{FUNC}_{MNI}_desc-preproc_bold.nii.gz", f"{FUNC}_space-T1w_desc-preproc_bold.nii.gz", f"{FUNC}_desc-preproc_bold.nii.gz"],
    "fmriprep gm": [f"sub-01/anat/sub-01_{MNI}_label-GM_probseg.nii.gz", "sub-01/anat/sub-01_label-GM_probseg.nii.gz"],
    "aslprep cbf": [f"sub-01/perf/sub-01_{MNI}_cbf.nii.gz", "sub-01/perf/sub-01_cbf.nii.gz", f"sub-01/perf/sub-01_{MNI}_desc-basil_cbf.nii.gz"],
    "spm gm": ["mwc1sub-01_T1w.nii", "wc1sub-01_T1w.nii", "smwc1sub-01_T1w.nii", "mwc2sub-01_T1w.nii"],
    "cat12 gm": ["mri/mwp1sub-01.nii", "mri/mwp1sub-010.nii", "mri/mwp1sub-01b.nii", "mri/wp1sub-01.nii"],
    "clinica gm": [f"{CLINICA_GM}-on_probability.nii.gz", f"{CLINICA_GM}-off_probability.nii.gz", f"{CLINICA_GM}-on_fwhm-8mm_probability.nii.gz"],
    "clinica pet": [f"{CLINICA_PET}_suvr-pons_pet.nii.gz", f"{CLINICA_PET}_pet.nii.gz", f"{CLINICA_PET}_pvc-rbv_suvr-pons_pet.nii.gz"],
    "clinica regions": [f"{DARTEL}/atlas_statistics/sub-01_space-AAL2_map-graymatter_statistics.tsv", f"{DARTEL}/atlas_statistics/sub-01_space-AICHA_map-graymatter_statistics.tsv"],
    "freesurfer regions": ["sub-01_ses-a/stats/aseg.stats", "fsaverage/stats/aseg.stats"],
    "freesurfer-aparc regions": ["sub-01/stats/lh.aparc.stats", "sub-01/stats/lh.aparc.a2009s.stats"],
    "xcp-d timeseries": [f"{FUNC}_seg-AAL_stat-mean_timeseries.tsv", f"{FUNC}_seg-AAL_stat-pearsoncorrelation_relmat.tsv"],
    "c-pac timeseries": [f"output/pipeline_x/{FUNC}_atlas-AAL_desc-Mean_timeseries.1D", f"output/pipeline_x/{FUNC}_desc-confounds_timeseries.tsv"],
    "dparsf timeseries": ["Results/ROISignals_F/ROISignals_sub-01.txt", "Results/ROISignals_F/ROISignals_sub-01.mat", "Results/ROISignals_F/ROICorrelation_sub-01.txt"],
}  # fmt: skip
RUNS = [f"sub-01/func/sub-01_task-rest_run-{n}_bold.nii" for n in ("02", "10")]
BOLD = {"kind": "bold", "layout": "bids"}


def test_a_json_file_is_a_sidecar_unless_the_pattern_asks_for_one(tmp_path):
    touch(tmp_path, "sub-01.json", "sub-01.tsv")
    for ending, expected in ("*", "sub-01.tsv"), ("json", "sub-01.json"):
        modality = {"kind": "regions", "path": "{subject}." + ending}
        assert found(tmp_path, modality) == {"sub-01": expected}


@pytest.mark.parametrize("case", FOLDERS)
def test_each_layout_finds_the_right_file_among_its_neighbours(tmp_path, case):
    layout, kind = case.split()
    touch(tmp_path / "out {1} [a]", *FOLDERS[case])
    modality = {"kind": kind, "layout": layout, "root": "out {1} [a]"}
    modality |= {"tr": 2} if kind == "timeseries" else {}
    assert found(tmp_path, modality) == {"sub-01": f"out {{1}} [a]/{FOLDERS[case][0]}"}


def test_several_matches_are_listed_unless_the_config_chooses(tmp_path):
    touch(tmp_path, *RUNS)
    with pytest.raises(UserError, match=r"(?s)several matches.*run-02_bold.nii, .*run-10"):
        found(tmp_path, BOLD)
    assert found(tmp_path, BOLD | {"entities": {"run": 2}}) == {"sub-01": RUNS[0]}
    assert found(tmp_path, BOLD | {"several": "last"}) == {"sub-01": RUNS[1]}
    assert list(found(tmp_path, BOLD | {"several": "mean"}).values()) == RUNS
    with pytest.raises(UserError, match="rules them all out"):
        found(tmp_path, BOLD | {"entities": {"task": "faces"}})


def test_bids_ids_may_lack_their_prefix_and_visits_choose_sessions(tmp_path):
    scans = [f"sub-01/ses-{s}/anat/sub-01_ses-{s}_T1w.nii" for s in "ab"]
    touch(tmp_path, *scans)
    table, t1 = "id,session\n01,ses-b\n01,a\n", {"kind": "t1w", "layout": "bids"}
    assert found(tmp_path, t1, table, id="id", visit="session") == {
        "01_a": scans[0],
        "01_ses-b": scans[1],
    }


def test_paths_hold_columns_or_come_from_one(tmp_path):
    touch(tmp_path, "x/a [1]/mwp1.nii", "y/b.nii")
    table = "participant_id,Site,file\na [1],x,y/b.nii\nc,x,n/a\n"
    assert found(tmp_path, {"kind": "gm", "path": "{site}/{subject}/*.nii"}, table) == {
        "a [1]": "x/a [1]/mwp1.nii"
    }
    assert found(tmp_path, {"kind": "gm", "path": "{file}"}, table) == {"a [1]": "y/b.nii"}
    with pytest.raises(UserError, match="a file matches several participants"):
        found(tmp_path, {"kind": "gm", "path": "{site}/**/*.nii"}, table)


@given(st.integers(1, 30), st.sampled_from(["", "s", "sub-"]))
def test_a_wildcard_never_lengthens_an_id(tmp_path_factory, number, prefix):
    folder = tmp_path_factory.getbasetemp() / f"ids{prefix}"
    touch(folder, *(f"scan_{prefix}{n}_T1.nii" for n in range(1, 130)))
    matches = Pattern("*{subject}*.nii").matches({"subject": f"{prefix}{number}"}, Folders(folder))
    assert matches == [f"scan_{prefix}{number}_T1.nii"]


def test_an_unmodulated_map_is_never_a_volume(tmp_path):
    touch(tmp_path, *FOLDERS["fmriprep gm"])
    assert (
        survey(tmp_path, {"kind": "gm", "layout": "fmriprep"}).settings.modalities["m"].measure
        == "density"
    )
    with pytest.raises(UserError, match="unmodulated map gives no volumes"):
        survey(tmp_path, {"kind": "gm", "layout": "fmriprep", "measure": "volume"})


def test_differing_templates_are_both_named(tmp_path):
    touch(tmp_path, *FOLDERS["aslprep cbf"])
    (note,) = survey(tmp_path, {"layout": "ASLPrep"}).notes["m"]
    assert "drawn on MNIColin27 and the scans are in MNI152NLin2009cAsym" in note


@pytest.fixture(scope="module")
def examples(real_data, tmp_path_factory):
    """The BIDS examples' sidecars and tables, with empty files for the rest of their listing."""
    folder = tmp_path_factory.mktemp("examples") / "bids"
    shutil.copytree(real_data / "layouts/bids-examples", folder, copy_function=shutil.copyfile)
    for each in folder, *folder.rglob("*/"):
        each.chmod(0o755)
    touch(folder, *(real_data / "layouts/listing_bids-examples.txt").read_text().split("\n")[:-1])
    return folder


@pytest.mark.slow
@pytest.mark.parametrize(
    "dataset", [f"asl00{n}" for n in range(1, 6)] + [f"pet00{n}" for n in range(1, 7)]
)
def test_real_bids_listings(examples, dataset):
    kind, subjects = dataset[:3], sorted(path.name for path in (examples / dataset).glob("sub-*"))
    table = "participant_id,x\n" + "".join(f"{subject},1\n" for subject in subjects)
    scans = found(
        examples, {"kind": kind, "layout": "bids", "root": dataset, "several": "mean"}, table
    )
    expected = (examples / dataset).rglob(f"*_{kind}.nii*")
    assert sorted(scans.values()) == sorted(str(path.relative_to(examples)) for path in expected)


@pytest.mark.slow
def test_the_real_fmriprep_listing_pairs_each_run_with_its_confounds(examples):
    table = "participant_id,x\n" + "".join(f"sub-{n},1\n" for n in (10, 11, 13, 16))
    modality = {
        "kind": "bold",
        "layout": "fmriprep",
        "root": "ds000001-fmriprep",
        "several": "mean",
    }
    scans = survey(examples, modality, table).scans["m"]
    assert len(scans) == 12
    for roles in scans.values():
        assert (
            roles["confounds"]
            == roles["path"].split("_space-")[0] + "_desc-confounds_timeseries.tsv"
        )
        assert roles["sidecar"] == roles["path"].replace(".nii.gz", ".json")


@pytest.mark.slow
def test_real_participants_tables(real_data, tmp_path):
    for path in (real_data / "layouts" / "participants").glob("*.tsv"):
        ids = [line.split("\t")[0] for line in path.read_text("utf-8-sig").splitlines()[1:]]
        touch(tmp_path, f"{path.stem}/mwp1{ids[0]}.nii")
        modality = {"layout": "cat12", "root": path.stem}
        assert survey(tmp_path, modality, None, path=str(path)).ids == sorted(ids)


def test_the_date_is_the_one_that_the_pattern_points_at(tmp_path):
    touch(tmp_path, scan := "a/2006-04-18_08_20/mwp1ADNI_Br_20070319113623975_S1.nii")
    modality = {"kind": "gm", "path": "{subject}/{date}*/mwp1*.nii", "within_days": 90}
    table = "participant_id,v,d\na,bl,2006-04-18\na,m12,2007-04-20\n"
    assert found(tmp_path, modality, table, visit="v", date="d") == {"a_bl": scan}


def test_a_session_in_a_folder_s_name_counts(tmp_path):
    touch(tmp_path, "sub-01_ses-m24/stats/aseg.stats", "sub-02_ses-bl/stats/aseg.stats")
    table = "participant_id,v\nsub-01,bl\nsub-02,bl\n"
    assert list(found(tmp_path, {"layout": "freesurfer"}, table, visit="v")) == ["sub-02"]
    assert list(found(tmp_path, {"layout": "freesurfer", "entities": {"ses": "bl"}}, table)) == [
        "sub-02"
    ]


@pytest.mark.parametrize("other", ["P1-2", "P1_b"])
@pytest.mark.parametrize("excluded", [True, False])
def test_nobody_gets_the_scan_of_someone_with_a_longer_id(tmp_path, other, excluded):
    touch(tmp_path, f"d[_old]/mwp1{other}.nii", "d[_old]/mwp1Q.nii", "d/mwp1P1.nii")
    table, modality = (
        f"participant_id,x\nP1,1\n{other},1\nQ,1\n",
        {"layout": "cat12", "root": "d[_old]"},
    )
    assert set(found(tmp_path, modality, table, exclude=[other] * excluded)) == {
        "Q",
        *[other] * (not excluded),
    }


def test_a_near_miss_is_noticed_before_a_wildcard(tmp_path):
    touch(tmp_path, "mwp1AD_01_T1.nii", "mwp1AD_10_T1.nii")
    with pytest.raises(UserError, match="AD_1 / AD_01"):
        found(tmp_path, {"layout": "cat12"}, "participant_id,x\nAD_1,1\nAD_10,1\n")


def test_a_run_never_takes_another_acquisition_s_confounds(tmp_path):
    touch(
        tmp_path,
        FOLDERS["fmriprep bold"][0],
        other := f"{FUNC}_acq-mb_desc-confounds_timeseries.tsv",
    )
    modality = {"kind": "bold", "layout": "fmriprep"}
    assert found(tmp_path, modality, role="confounds")["sub-01"] != other
    touch(tmp_path, own := f"{FUNC}_desc-confounds_timeseries.tsv")
    assert found(tmp_path, modality, role="confounds")["sub-01"] == own


@pytest.mark.parametrize(
    ("strategy", "count"), {"6P": 6, "8p": 8, "9P": 9, "24P": 24, "36P": 36, "aCompCor": 17}.items()
)
def test_each_strategy_takes_its_number_of_fmriprep_s_columns(tmp_path, strategy, count):
    bases = [
        *(f"{move}_{axis}" for move in ("trans", "rot") for axis in "xyz"),
        "csf",
        "white_matter",
        "global_signal",
    ]
    names = [
        base + end
        for base in bases
        for end in ("", "_derivative1", "_power2", "_derivative1_power2")
    ]
    names += ["csf_wm", "dvars", "cosine00", *(f"a_comp_cor_{n:02}" for n in range(120))]
    write_tsv(tmp_path / "c.tsv", names, [range(len(names))] * 3)
    columns = with_layout({"kind": "bold", "strategy": strategy})["confound_columns"]
    assert read_confounds(tmp_path / "c.tsv", columns, 3, 0).regressors.shape == (3, count)
