import pytest

from neurofuse.errors import UnusableScan
from neurofuse.features import KINDS

STATS = """# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Total Intracranial Volume, 1500000.5, mm^3
# NRows 2
# ColHeaders StructName GrayVol ThickAvg
cuneus  1536  2.144
insula  1400  {}
"""  # noqa: E501


def extract(path, **keys):
    kind = KINDS["regions"](kind="regions", path=path.name, **keys)
    beside = {role: file for role, file in kind.companions(path).items() if file.exists()}
    extraction = kind.extract({"path": path, **beside}, None)
    return dict(zip(extraction.features, extraction.values, strict=True)), extraction, kind


def test_hemispheres_are_joined_and_a_cut_file_is_refused(tmp_path):
    (left := tmp_path / "lh.aparc.stats").write_text(STATS.format(3.1))
    with pytest.raises(UnusableScan, match="no rh file"):
        extract(left, values="ThickAvg")
    (tmp_path / "rh.aparc.stats").write_text(STATS.format(3.2))
    values, extraction, kind = extract(left, values="ThickAvg")
    assert values == {"lh_cuneus": 2.144, "lh_insula": 3.1, "rh_cuneus": 2.144, "rh_insula": 3.2}
    assert (extraction.unit, extraction.quality, kind.nuisance()) == (
        "mm",
        {"icv_ml": 1500.0005},
        None,
    )
    assert extract(left, values="GrayVol")[2].nuisance() == "icv_ml"
    left.write_text(STATS[: STATS.index("insula")])
    with pytest.raises(UnusableScan, match="cut short"):
        extract(left, values="ThickAvg")


def test_a_clinica_table_loses_its_row_numbers_and_background(tmp_path):
    (path := tmp_path / "s.tsv").write_text(
        "\tlabel_name\tmean_scalar\n0\tBackground\t0.1\n1\tInsula_L\t0.5\n"
    )
    assert extract(path, names="label_name", values="mean_scalar")[0] == {"Insula_L": 0.5}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "column", "count", "feature", "value"),
    [
        ("aseg", "Volume_mm3", 45, "Left-Lateral-Ventricle", 5581.1),
        ("lh.aparc", "ThickAvg", 68, "lh_bankssts", 2.144),
        ("lh.aparc.DKTatlas", "GrayVol", 62, None, None),
        ("lh.aparc.a2009s", "SurfArea", 148, None, None),
        ("wmparc", "Volume_mm3", 70, None, None),
        ("brainvol", "Volume_mm3", 16, "BrainSegVol", 1169408),
    ],
)
def test_real_stats_files(real_data, name, column, count, feature, value):
    values, *_ = extract(real_data / f"freesurfer_stats/soichi/stats/{name}.stats", values=column)
    assert (len(values), values.get(feature)) == (count, value)
