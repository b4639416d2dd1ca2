import numpy as np
import pandas as pd
import pytest

from neurofuse.errors import UnusableScan
from neurofuse.features.networks.confounds import DEFAULT_COLUMNS, read_confounds


@pytest.fixture
def frame():
    names = [*DEFAULT_COLUMNS, "global_signal", "csf_derivative1", "framewise_displacement"]
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(20, 11)), columns=names)
    frame.iloc[0, -2:] = np.nan
    return frame


@pytest.fixture
def read(tmp_path):
    def read(frame, columns=None, n_dropped=0):
        frame.to_csv(tmp_path / "confounds.tsv", sep="\t", na_rep="n/a", index=False)
        return read_confounds(tmp_path / "confounds.tsv", columns, 20, n_dropped)

    return read


def test_default_is_motion_white_matter_and_csf(frame, read):
    regressors, displacement = read(frame, n_dropped=3)
    np.testing.assert_array_equal(regressors, frame[list(DEFAULT_COLUMNS)][3:])
    np.testing.assert_array_equal(displacement, frame["framewise_displacement"][3:])


def test_wildcards_and_a_first_row_of_na(frame, read):
    regressors, displacement = read(frame, ["CSF*", "csf", "motion_outlier*"])
    np.testing.assert_array_equal(regressors, frame[["csf", "csf_derivative1"]].bfill())
    assert np.isnan(displacement).tolist() == [True] + [False] * 19


@pytest.mark.parametrize("n_rows", [19, 10])
def test_another_length_is_refused_with_both(frame, read, n_rows):
    with pytest.raises(UnusableScan, match=f"{n_rows} rows but the scan has 20 volumes"):
        read(frame[:n_rows], n_dropped=10)


def test_a_later_gap_is_refused(frame, read):
    frame.loc[5, "csf"] = np.nan
    with pytest.raises(UnusableScan, match="column 'csf' on line 7"):
        read(frame)


@pytest.mark.parametrize("name", ["global_singal", "globl_*"])
def test_an_unknown_column_is_refused(frame, read, name):
    with pytest.raises(UnusableScan, match=f"no column {name[:5]}"):
        read(frame, ["csf", name])


@pytest.mark.parametrize(
    ("name", "expected"), [("rp_rest.txt", 2.5), ("rest.par", 100.01), ("m.1D", np.nan)]
)
def test_headerless_motion_files(tmp_path, name, expected):
    motion = np.outer([0, 1, 2], [2, 0, 0, 0, 0, -0.01])
    np.savetxt(tmp_path / name, motion, fmt="%16.7e")
    regressors, displacement = read_confounds(tmp_path / name, None, 3, 0)
    np.testing.assert_array_equal(regressors, motion)
    np.testing.assert_allclose(displacement, [np.nan, expected, expected])
    with pytest.raises(UnusableScan, match="no header"):
        read_confounds(tmp_path / name, ["csf"], 3, 0)


@pytest.mark.slow
def test_real_fmriprep_tables(real_data):
    paths = sorted((real_data / "layouts" / "fmriprep_confounds").glob("*.tsv"))
    assert paths
    for path in paths:
        frame = pd.read_csv(path, sep="\t")
        regressors, displacement = read_confounds(path, ["trans_*", "rot_*"], len(frame), 0)
        np.testing.assert_allclose(regressors, frame.filter(regex="^(trans|rot)_").bfill())
        np.testing.assert_allclose(displacement, frame["framewise_displacement"])
